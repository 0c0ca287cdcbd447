// The English text is the key, and `one|many` chooses by the value `n`.

export async function translator(language) {
  const chinese = language.toLowerCase().startsWith("zh");
  const texts = chinese ? await (await fetch(new URL("zh.json", import.meta.url))).json() : {};
  return (text, values = {}) =>
    (Object.hasOwn(texts, text) ? texts[text] : text)
      .split("|")
      .at(values.n === 1 ? 0 : -1)
      .replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

export const t = await translator(document.documentElement.lang);
