import { after } from "../actions.js";
import "../chart.js";
import { toast } from "../feedback.js";
import { every, refresh } from "../live.js";
import { t } from "../texts.js";

const seconds = document.querySelector("[data-every]")?.dataset.every;
if (seconds) every(Number(seconds), refresh);

after("[data-redrives]", ({ items: [{ refused }] }) => toast(refused ?? t("It was submitted again."), refused ? "bad" : "good"));
