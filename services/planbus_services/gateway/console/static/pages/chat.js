import "../chat/chat.js";
import { on } from "../dom.js";

on("change", "#pack", (select) => location.assign(select.value));
