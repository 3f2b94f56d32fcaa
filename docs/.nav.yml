# Each folder orders its pages in a .nav.yml of its own. A page's first heading is its name.
nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to: how-to
  - Method: method
  - Results: results
  - Reference: reference
  - CHANGELOG.md
