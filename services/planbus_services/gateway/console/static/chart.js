// <planbus-chart>: bars, lines or a pie. `data-chart` holds {kind, title, labels, series: [{label, format, values}]}.
import { h, svg } from "./dom.js";

const HEIGHT = 190;
const [TOP, BOTTOM, RIGHT] = [10, 24, 12];
const COLOURS = 6;
const FORMATS = {
  number: { maximumSignificantDigits: 21 },
  percent: { style: "percent", maximumFractionDigits: 2 },
  money: { minimumFractionDigits: 2, maximumFractionDigits: 2 },
};

export const formatNumber = (value, format = "number") => value.toLocaleString(undefined, FORMATS[format] ?? FORMATS.number);

const colour = (index) => `colour-${index % COLOURS}`;
const tip = (label, { label: name, format }, value) => svg("title", `${label} · ${name}: ${formatNumber(value, format)}`);

/** Round steps that take in every value, and zero. */
export function ticksFor(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const least = values.every(Number.isInteger) ? 1 : 0;
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(high / step) - first + 1) }, (_, index) => (first + index) * step);
}

function plot({ kind, labels, series }, width) {
  const ticks = ticksFor(series.flatMap(({ values }) => values.filter((value) => value !== null)));
  const style = series[0]?.format === "percent" ? "percent" : "decimal";
  const names = ticks.map((tick) => tick.toLocaleString(undefined, { style, notation: "compact", maximumSignificantDigits: 3 }));
  const left = 14 + 7 * Math.max(...names.map((name) => name.length));
  const y = (value) => TOP + ((ticks.at(-1) - value) / (ticks.at(-1) - ticks[0])) * (HEIGHT - TOP - BOTTOM);
  const band = (width - left - RIGHT) / labels.length;
  const x = (index) => left + band * (index + 0.5);
  const bar = Math.min(32, (band * 0.75) / series.length);
  const marks = series.map((one, order) => {
    const points = one.values.map((value, index) => ({ value, index })).filter(({ value }) => value !== null);
    const shape = ({ value, index }) =>
      kind === "line"
        ? svg("circle", { cx: x(index), cy: y(value), r: band > 10 ? 3.5 : 1.5 }, tip(labels[index], one, value))
        : svg("rect", { x: x(index) + bar * (order - series.length / 2), y: Math.min(y(value), y(0)), width: bar * 0.92, height: Math.abs(y(value) - y(0)), rx: 2 }, tip(labels[index], one, value));
    // A missing value breaks the line.
    const d = points.map(({ value, index }) => `${one.values[index - 1] == null ? "M" : "L"}${x(index)} ${y(value)}`).join("");
    return svg("g", { class: colour(order) }, kind === "line" && svg("path", { class: "line", d }), points.map(shape));
  });
  const longest = Math.min(12, Math.max(...labels.map((label) => label.length)));
  const stride = Math.ceil(((labels.some((label) => /[^ -~]/.test(label)) ? 12 : 6.5) * longest + 10) / band);
  const short = (label) => (label.length > 12 ? `${label.slice(0, 11)}…` : label);
  return [
    ticks.map((tick, index) => [
      svg("path", { class: "rule", d: `M${left} ${y(tick)}H${width - RIGHT}` }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, names[index]),
    ]),
    labels.map((label, index) => index % stride === 0 && svg("text", { x: x(index), y: HEIGHT - 6, "text-anchor": "middle" }, short(label))),
    marks,
  ];
}

function ring({ labels, series: [one] }, width) {
  const total = one.values.reduce((sum, value) => sum + value, 0);
  let before = 0;
  return one.values.map((value, index) => {
    const share = (100 * value) / total;
    const arc = { "stroke-dasharray": `${share} 100`, "stroke-dashoffset": -before, pathLength: 100 };
    before += share;
    const place = { r: HEIGHT / 2 - 26, transform: `translate(${width / 2} ${HEIGHT / 2}) rotate(-90)` };
    return svg("circle", { class: `slice ${colour(index)}`, ...place, ...arc }, tip(labels[index], one, value ?? 0));
  });
}

customElements.define("planbus-chart", class extends HTMLElement {
  static observedAttributes = ["data-chart"];
  #watcher = new ResizeObserver(() => requestAnimationFrame(() => this.#draw()));

  connectedCallback() {
    this.#watcher.observe(this);
  }

  disconnectedCallback() {
    this.#watcher.disconnect();
  }

  attributeChangedCallback() {
    this.#draw();
  }

  #draw() {
    const [chart, width] = [JSON.parse(this.dataset.chart), this.clientWidth];
    if (!width || !chart.labels.length || !chart.series.length) return;
    const { values, format } = chart.series[0];
    // Negative parts make no whole, so they are drawn as bars.
    const pie = chart.kind === "pie" && values.every((value) => value >= 0) && values.some(Boolean);
    const keys = pie ? chart.labels.map((label, index) => `${label} ${formatNumber(values[index] ?? 0, format)}`) : chart.series.map(({ label }) => label);
    this.replaceChildren(
      svg("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": chart.title }, (pie ? ring : plot)(chart, width)),
      h("div", { class: "legend" }, keys.map((key, index) => h("span", h("i", { class: colour(index) }), key))),
    );
  }
});
