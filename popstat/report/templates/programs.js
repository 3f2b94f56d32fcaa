// A sample's programs, and a view's rows over them. A program is its nodes in prefix order.

function programsOf(sample) {
  const programs = [], constants = sample.constants.values();
  let open = null; // the node that takes the next argument
  for (const code of sample.codes) {
    const [name, arity] = sample.symbols[code];
    const text = code === sample.constant ? constants.next().value : name;
    const node = { name, arity, text, parent: open, children: [], slot: open?.children.length ?? 0 };
    node.depth = open ? open.depth + 1 : 0;
    open ? open.children.push(node) : programs.push([]);
    programs.at(-1).push(node);
    open = node;
    while (open && open.children.length === open.arity) open = open.parent;
  }
  return programs.sort((a, b) => a.length - b.length);
}

// The words of a program in Lisp. Each symbol's word keeps its node.
function* wordsOf(program) {
  for (const node of program) {
    yield { text: (node.parent ? " " : "") + (node.arity ? "(" : "") };
    yield { text: node.text, node };
    if (node.arity) continue;
    for (let done = node; done.parent?.children.at(-1) === done; done = done.parent) yield { text: ")" };
  }
}

function distinct(programs) {
  const text = (program) => JSON.stringify(program.map((node) => [node.text, node.arity]));
  return [...new Map(programs.map((program) => [text(program), program])).values()];
}

// The node that a column names, from a program's root or, in the view `local`, from any node.
function nodeAt(view, column, start) {
  if (view.isPositional) return column.split(".").slice(1).reduce((node, slot) => node?.children[slot], start);
  const beside = (node, step) => node?.parent?.children[node.slot + step];
  const grandparent = start.parent?.parent;
  const relatives = {
    parent: start.parent,
    grandparent,
    ancestor3: grandparent?.parent,
    ancestor4: grandparent?.parent?.parent,
    sibling: beside(start, -1),
    uncle: beside(start.parent, -1) ?? beside(start.parent, 1),
    cousin: beside(start.parent, -1)?.children[0],
  };
  return column in relatives ? relatives[column] : start;
}

// The rows of the view's table, with the given columns only. The smallest programs come first.
function rowsOf(view, columns, sample) {
  const programs = view.isConditional ? distinct(programsOf(sample)) : programsOf(sample);
  const row = (program, start) => {
    const nodes = columns.map((column) => nodeAt(view, view.columns[column], start));
    const numbers = columns.map((column) => view.numbers[column]);
    const states = nodes.map((node, k) => !node ? "absent" : numbers[k] ? `${numbers[k]} ${node[numbers[k]]}` : node.name);
    const stratum = nodes.map((node, k) => (view.isConditional && !numbers[k] ? node?.arity : 0)).join();
    return { program, nodes, states, stratum };
  };
  const rows = programs.flatMap((program) => (view.isPositional ? [program[0]] : program).map((start) => row(program, start)));
  return view.isConditional ? rows.filter(({ nodes }) => nodes.every(Boolean)) : rows;
}

// Each combination of states, with its count, the count if its parts were independent, and its smallest example.
function combinations(rows) {
  return [...Map.groupBy(rows, (row) => JSON.stringify([row.stratum, row.states])).values()].map((group) => {
    const [example] = group;
    const peers = rows.filter((row) => row.stratum === example.stratum);
    const shares = example.states.map((state, k) => peers.filter((row) => row.states[k] === state).length / peers.length);
    return { ...example, count: group.length, expected: shares.reduce((product, share) => product * share, peers.length) };
  });
}

// What the two columns of these combinations tell about each other, with no regard to any third.
function mutualBits(pairs) {
  const sum = (value) => pairs.reduce((total, pair) => total + value(pair), 0);
  return sum(({ count, expected }) => count * Math.log2(count / expected)) / sum(({ count }) => count);
}

// The nodes of the copy of a fragment that starts at `node`, or null if none does. A fragment of null is a hole.
function copyAt(fragment, node) {
  if (!fragment) return [];
  if (fragment.name !== node.name || fragment.parts.length !== node.arity) return null;
  const fill = (parts, children) => {
    if (!parts.some(Boolean)) return [];
    for (const child of fragment.commutes ? children : children.slice(0, 1)) {
      const first = copyAt(parts[0], child);
      const rest = first && fill(parts.slice(1), children.filter((other) => other !== child));
      if (rest) return [...first, ...rest];
    }
    return null;
  };
  const below = fill(fragment.commutes ? fragment.parts.filter(Boolean) : fragment.parts, node.children);
  return below && [node, ...below];
}

function positionOf(node) {
  const slots = [];
  for (let step = node; step.parent; step = step.parent) slots.push(step.slot);
  return ["r", ...slots.reverse()].join(".");
}

// For each program that has the block, its first copy; and for each position, how many copies start there.
function copiesOf(block, sample) {
  const programs = programsOf(sample), starts = new Map();
  const carriers = programs.flatMap((program) => {
    const copies = program.map((node) => block.fragments.map((fragment) => copyAt(fragment, node)).find(Boolean)).filter(Boolean);
    for (const position of copies.map(([root]) => positionOf(root))) starts.set(position, (starts.get(position) ?? 0) + 1);
    return copies.length ? { program, nodes: copies[0] } : [];
  });
  return { carriers, starts, size: programs.length };
}
