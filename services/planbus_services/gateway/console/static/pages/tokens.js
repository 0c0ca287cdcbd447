import { after } from "../actions.js";

const made = document.getElementById("made");
const [secret, copy] = [made.querySelector("pre"), made.querySelector("[data-copy]")];

after("#new-token button", ({ token }) => {
  document.getElementById("new-token").close();
  document.querySelector("#new-token form").reset();
  secret.textContent = copy.dataset.copy = token;
  made.showModal();
});

made.addEventListener("close", () => {
  secret.textContent = copy.dataset.copy = "";
});
