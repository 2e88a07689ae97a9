// Says when a page that updates in place can no longer reach digline, and keeps a proxy's reply out of it.
const outOfDate = (yes) => (document.getElementById("out-of-date").hidden = !yes);

document.addEventListener("htmx:before:response", (event) => {
  const foreign = !event.detail.ctx.response.headers.has("Digline");
  outOfDate(foreign);
  if (foreign) event.preventDefault();
});

document.addEventListener("htmx:error", () => outOfDate(true));

// The language switch loads the page again, so it asks first if a form has been typed in.
let typed = false;
document.addEventListener("input", (event) => (typed ||= !event.target.closest("[role=search], .chooser")));
document.addEventListener("click", (event) => {
  const languages = event.target.closest("#languages");
  if (!(languages && typed)) return;
  if (confirm(languages.dataset.warning)) unsent = null;
  else event.preventDefault();
});

// Nor is a longer text lost to a reload or a link without a word.
let unsent = null;
document.addEventListener("input", (event) => (unsent = event.target.closest("textarea") ?? unsent));
document.addEventListener("submit", () => (unsent = null));
addEventListener("beforeunload", (event) => unsent?.value.trim() && event.preventDefault());

// One key presses the button that names it, unless the key is being typed into a field.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  if (event.target.closest("input, textarea, select")) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
});

// A form that came back with a mistake is the reply to a POST, which Back and Reload would have to send again.
if (document.body.dataset.posted) history.replaceState(history.state, "", location.href);
