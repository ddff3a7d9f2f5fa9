"use strict";
const form = document.getElementById("filters");
const cards = [...document.querySelectorAll("article")].map((card) => {
  const section = card.closest("section");
  const line = card.parentElement.querySelector(":scope > .line");
  const text = [section.firstElementChild, line, card].map((part) => part?.textContent ?? "").join(" ");
  return { card, section, text: text.toLowerCase() };
});

function filter() {
  const { kind, file, words } = form.elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  const sections = new Set();
  let shown = 0;
  for (const { card, section, text } of cards) {
    const passes =
      form.elements[card.dataset.state].checked &&
      ["", card.dataset.kind].includes(kind.value) &&
      ["", section.dataset.file].includes(file.value) &&
      wanted.every((word) => text.includes(word));
    card.hidden = !passes;
    if (passes) {
      shown += 1;
      sections.add(section);
    }
  }
  for (const section of document.querySelectorAll("section")) section.hidden = !sections.has(section);
  document.getElementById("none").hidden = shown > 0;
  document.getElementById("shown").value = `${shown} of ${cards.length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
filter();
