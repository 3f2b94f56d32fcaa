// Two things that every page needs, and that a style sheet cannot do.

const PAPER_REMS = 50; // the width of an A4 page's text

// A link to a folded section opens it.
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// A formula cannot wrap, nor a table beyond its longest words. On paper, one that is still too wide shrinks.
function fitToPaper() {
  const paper = PAPER_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize);
  for (const wide of document.querySelectorAll(".scroll > math, .scroll > table")) {
    wide.classList.add("measured");
    wide.style.setProperty("--fit", Math.min(1, paper / wide.getBoundingClientRect().width));
    wide.classList.remove("measured");
  }
}

addEventListener("hashchange", unfoldTarget);
addEventListener("beforeprint", fitToPaper);
unfoldTarget();
