// The page reads in full without this. It adds the filter, copy buttons and links that unfold.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.querySelector("nav input");
const cells = new Set(all("button.cell").map((cell) => cell.value.toLowerCase()));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const fault of all(".fault")) {
    const places = fault.dataset.places.toLowerCase();
    const text = places + fault.querySelector("summary").textContent.toLowerCase();
    // `glm47/vllm` is a cell of the matrix, and must not match `glm47/vllm-grammar`.
    const has = (word) => (cells.has(word) ? places.split(" ") : text).includes(word);
    fault.hidden = !words.every(has);
  }
  for (const more of all(".more")) more.open = words.length > 0;
  for (const section of all(".filtered")) section.hidden = !section.querySelector(".fault:not([hidden])");
  document.getElementById("no-match").hidden = !words.length || all(".fault:not([hidden])").length > 0;
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    search.value = "";
    filter();
  }
  for (let box = target.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
  target.scrollIntoView();
}

search.hidden = !document.querySelector(".fault");
search.addEventListener("input", () => {
  filter();
  document.querySelector("#no-match:not([hidden]), .filtered:not([hidden])")?.scrollIntoView();
});
document.addEventListener("click", ({ target }) => {
  const cell = target.closest("button.cell");
  const link = target.closest("a[href^='#']");
  if (cell) {
    search.value = cell.value;
    search.dispatchEvent(new Event("input"));
  } else if (link) {
    unfold(link.hash);
  }
});
for (const command of all(".command")) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(command.textContent);
  });
  command.after(button);
}
unfold(location.hash);
