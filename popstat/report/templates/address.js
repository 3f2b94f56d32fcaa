// The reader's choice lives in the address, so that Back undoes it, a reload keeps it and a link shares it.
// It is the query, because a link to a section replaces the fragment. A notebook's history is not ours.

const ANCHOR = "#explorer";

// Earlier releases kept the choice in the fragment, and links to them still work.
const isOldLink = () => location.hash.startsWith("#run=");

function choiceInAddress() {
  return Object.fromEntries(new URLSearchParams(isOldLink() ? location.hash.slice(1) : location.search));
}

// Arrow keys pressed one after another on a `steppedControl` make one entry in the history.
function putInAddress(choice, steppedControl) {
  const address = `?${new URLSearchParams(choice)}${ANCHOR}`;
  if (window !== top || address === location.search + location.hash) return;
  const goesOn = steppedControl && history.state?.steppedControl === steppedControl;
  history[goesOn ? "replaceState" : "pushState"]({ steppedControl }, "", address);
}

// The explorer grows after the browser has scrolled. Back and reload restore the reader's own place.
function scrollToLinked(explorer) {
  if (location.hash !== ANCHOR && !isOldLink()) return;
  for (const fold of document.querySelectorAll(`details:has(${ANCHOR})`)) fold.open = true;
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") explorer.scrollIntoView();
}
