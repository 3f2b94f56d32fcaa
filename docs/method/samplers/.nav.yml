nav:
  - gp.md
  - boap.md
  - ofgp.md
  - patterns.md
  - positional.md
  - grammars.md
