// Says when a page that updates in place can no longer reach digline, and keeps a proxy's reply out of it.
const outOfDate = (yes) => (document.getElementById("out-of-date").hidden = !yes);

document.addEventListener("htmx:before:response", (event) => {
  const headers = event.detail.ctx.response.headers;
  const foreign = !headers.has("Digline");
  outOfDate(foreign);
  // A page that has been typed in is not loaded again. Its form is kept through the sign-in when it is sent.
  if (foreign || (typed && headers.has("HX-Refresh"))) event.preventDefault();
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
document.addEventListener("submit", (event) => {
  if (typed && !event.defaultPrevented && !serverAnswers()) {
    event.preventDefault();
    outOfDate(true);
    document.getElementById("out-of-date").scrollIntoView();
  } else unsent = null;
});
addEventListener("beforeunload", (event) => unsent?.value.trim() && event.preventDefault());

// Asked before a form is sent, since the browser's error page would lose it. The answer cannot wait.
function serverAnswers() {
  const probe = new XMLHttpRequest();
  try {
    probe.open("GET", document.body.dataset.health, false);
    probe.send();
  } catch {
    return false;
  }
  return probe.getResponseHeader("Digline") !== null;
}

// One key presses the button that names it, unless the key is being typed into a field.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  if (event.target.closest("input, textarea, select")) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
});

// A form that came back with a mistake is the reply to a POST, which Back and Reload would have to send again.
if (document.body.dataset.posted) history.replaceState(history.state, "", location.href);
