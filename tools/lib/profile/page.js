// Draws a profile from the JSON that page.c writes, and describes. Text from the trace only ever
// becomes a text node. Each view has a draw(), which redraw() calls when the marked names change.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const hasOther = data.other !== undefined;
const views = [];

// ---- Elements ----

const find = (selector) => document.querySelector(selector);

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Numbers are pixels.
function styled(element, style) {
  for (const [key, value] of Object.entries(style)) {
    element.style[key] = typeof value === "number" ? `${value}px` : value;
  }
  return element;
}

// The nearest edges of the screen's pixels.
function sharpBox(left, top, width, height) {
  const sharp = (pixels) => Math.round(pixels * devicePixelRatio) / devicePixelRatio;
  const [x, y] = [sharp(left), sharp(top)];
  return { left: x, top: y, width: sharp(left + width) - x, height: sharp(top + height) - y };
}

// Returns a function that fills a box. Boxes that share a pixel each give it their part.
function painterOf(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.globalCompositeOperation = "lighter";
  return (colour, { left, top, width, height }) => {
    context.fillStyle = colour;
    context.fillRect(left, top, width, height);
  };
}

const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// ---- Numbers and words ----

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const greatest = (items, valueOf) => items.reduce((most, item) => Math.max(most, valueOf(item)), 0);
const integer = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const signed = (value, show) => (value > 0 ? "+" : value < 0 ? "−" : "") + show(Math.abs(value));
const trend = (change) => (change > 0 ? "rise" : change < 0 ? "fall" : "");

// Three digits, in the greatest of the units that fits. Each is 1,000 times the one before.
function inUnits(value, units) {
  if (!value) return "0";
  const rounded = Number(value.toPrecision(3));
  const power = clamp(Math.floor(Math.log10(Math.abs(rounded)) / 3), 0, units.length - 1);
  const scaled = value / 1000 ** power;
  const isWhole = Math.abs(scaled) >= 99.95 || (power === 0 && Number.isInteger(scaled));
  return (isWhole ? integer(Math.round(scaled)) : scaled.toPrecision(3)) + units[power];
}

const time = (nanoseconds) => inUnits(nanoseconds, [" ns", " µs", " ms", " s"]);
const bytes = (count) => inUnits(count, [" B", " kB", " MB", " GB", " TB", " PB"]);
const amount = data.metric ? (value) => inUnits(value / 1e9, ["", " k", " M", " G", " T"]) : time;

function percent(part, whole = 1) {
  const value = whole ? (100 * part) / whole : 0;
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

function ratioOfChange(now, before) {
  if (now === before) return "";
  if (!now || !before) return now ? "new" : "gone";
  return now >= 10 * before
    ? `${integer(Math.round(now / before))}×`
    : signed(now / before - 1, percent);
}

function describeChange(now, before) {
  const text =
    now === before ? "none" : `${signed(now - before, amount)} (${ratioOfChange(now, before)})`;
  return make("span", { className: trend(now - before) }, text);
}

// ---- Names ----

// The names with the most self time get colours that are easy to tell apart, and the rest pale ones.
const PALETTE = [
  "#62a8ea",
  "#f5a04c",
  "#56c19b",
  "#ee7d7d",
  "#ab93ea",
  "#e9cf52",
  "#58c9dd",
  "#ea92c8",
  "#a3ca5c",
  "#c9a07c",
  "#8b9fd9",
  "#d5b3f0",
];

const names = data.names;
const others = { text: "others", colour: "#a4acb8", rank: Infinity, ...data.otherNames };
[...names]
  .sort((a, b) => b.self - a.self)
  .forEach((name, rank) => {
    name.rank = rank;
    name.colour = PALETTE[rank] ?? `hsl(${(rank * 137.5) % 360}, 30%, ${71 + (rank % 3) * 4}%)`;
  });

let chosen = null; // by a click
let sought = ""; // in the search box
const isMarking = () => chosen !== null || sought !== "";
const isDimmed = (name) => (chosen ? name !== chosen : !name.text.toLowerCase().includes(sought));

function mark(name, text) {
  chosen = name;
  sought = text.toLowerCase();
  find("#search").value = text;
  redraw();
}

const toggle = (name) => mark(name === chosen ? null : name, "");

function nameLabel(name, tag = "span") {
  const swatch = styled(make("i"), { background: name.colour });
  return make(tag, { className: "name" }, swatch, make("bdi", {}, name.text));
}

function showMark(button, name) {
  button.setAttribute("aria-pressed", name === chosen);
  button.classList.toggle("dimmed", isDimmed(name));
}

// ---- Details, by mouse, touch and keyboard ----

const details = find("#details");

function definitions(list, pairs) {
  for (const [term, value] of pairs.filter(Boolean)) {
    list.append(make("div", {}, make("dt", {}, term), make("dd", {}, value)));
  }
  return list;
}

// Below the point if there is room, and otherwise above.
function showDetails([title, ...pairs], { clientX, clientY }) {
  details.replaceChildren(make("h3", {}, title), definitions(make("dl"), pairs));
  details.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = details;
  const { clientWidth, clientHeight } = document.documentElement;
  const top = clientY + 20 + height < clientHeight ? clientY + 20 : clientY - 20 - height;
  styled(details, { left: clamp(clientX + 12, 8, clientWidth - width - 8), top: Math.max(8, top) });
}

function hideDetails() {
  details.hidden = true;
}

function centreOf(element) {
  const box = element.getBoundingClientRect();
  return { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 };
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Makes a plot answer to pointers and keys. A finger cannot hover, so its first tap shows an item's
// details and its second zooms. The view has these functions, of which the last two are optional:
//   itemAt(event)        the item under a pointer, if any
//   step(item, dx, dy)   its neighbour; without an item, the first one
//   outline(item)        outlines it and returns the outline; without an item, removes that
//   describe(item)       a title, and pairs of a term and a value
//   zoom(item)           without an item, all the way out
//   drag(from, to, isOver)   fractions of the plot's width
function explore(plot, view) {
  let current = null;
  let press = null;
  let tapped = null;
  const fraction = (event) =>
    clamp((event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth, 0, 1);

  function show(item, event) {
    current = item;
    const outline = view.outline(item);
    if (!item) return hideDetails();
    if (!event) outline.scrollIntoView({ block: "nearest" });
    showDetails(view.describe(item), event ?? centreOf(outline));
  }

  function zoom(item) {
    show(null);
    view.zoom?.(item);
  }

  function tap(event) {
    const item = view.itemAt(event);
    const isNear =
      Math.hypot(event.clientX - tapped?.clientX, event.clientY - tapped?.clientY) < 10;
    tapped = event;
    if (view.zoom && current && (item === current || isNear)) zoom(current);
    else show(item, event);
  }

  plot.addEventListener("pointerdown", (event) => {
    press = { from: fraction(event), x: event.clientX, isTouch: event.pointerType === "touch" };
    if (view.drag) plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (
      view.drag &&
      event.buttons &&
      press &&
      (press.isDrag || Math.abs(event.clientX - press.x) > 8)
    ) {
      press.isDrag = true;
      show(null);
      view.drag(press.from, fraction(event), false);
    } else if (event.pointerType !== "touch") {
      show(view.itemAt(event), event);
    }
  });
  plot.addEventListener("pointerup", (event) => {
    if (press?.isDrag) view.drag(press.from, fraction(event), true);
  });
  plot.addEventListener("pointercancel", () => view.drag?.(0, 0, true));
  plot.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && show(null));
  plot.addEventListener("click", (event) => {
    if (press?.isDrag) return;
    const item = view.itemAt(event);
    if (press?.isTouch || !view.zoom) tap(event);
    else if (item) zoom(item);
  });
  plot.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) show(view.step(current, ...ARROWS[event.key]) ?? current);
    else if (event.key === "Enter" && current) zoom(current);
    else if (event.key === "Escape") zoom(null);
    else return;
    if (event.key === "Enter") show(view.step(null));
    event.preventDefault();
  });
  plot.addEventListener("focus", () => plot.matches(":focus-visible") && show(view.step(null)));
  plot.addEventListener("blur", () => show(null));
  plot
    .closest("section")
    .querySelector(".reset")
    ?.addEventListener("click", () => zoom(null));
}

// The first three functions of a view whose items are rows of cells, each with a `box`.
function gridView(plot, getRows) {
  const cursor = plot.querySelector(".cursor");
  return {
    itemAt(event) {
      const { left, top } = plot.getBoundingClientRect();
      const row = getRows().findLast((cells) => cells[0].box.top <= event.clientY - top);
      return row?.findLast((cell) => cell.box.left <= event.clientX - left);
    },
    step: (cell, dx, dy) => (cell ? getRows()[cell.y + dy]?.[cell.x + dx] : getRows()[0][0]),
    outline(cell) {
      cursor.hidden = !cell;
      return cell && styled(cursor, cell.box);
    },
  };
}

// The least of 1, 2, 5, 10, 20 and so on that is no less.
function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

// Labels for rows of that height: all of them if they fit, and otherwise every few.
function rowLabels(texts, height) {
  const every = roundUp(14 / height);
  return texts.flatMap((text, at) => {
    const room = height * Math.min(every, texts.length - at);
    if (at % every || room < 12) return [];
    return styled(make("div", { title: text }, make("bdi", {}, text)), {
      height: room,
      lineHeight: Math.max(height, 12),
    });
  });
}

// ---- The top ----

function header() {
  const [, folder, file] = data.title.match(/^(.*\/(?=[^/]))?(.*)$/s);
  document.title = `${file} · tracegram profile`;
  find("#title").append(make("span", {}, folder ?? ""), make("wbr"), file);
  const kinds = [data.format, data.metric ?? data.source].filter(Boolean);
  find("#kind").append(...kinds.map((text) => ` · ${text}`));
  if (hasOther) {
    find("#against").hidden = false;
    find("#against").append("against ", make("bdi", {}, data.other.title));
  }
  definitions(find("#facts"), [
    hasOther && [
      data.metric ? "Change" : "Change in self time",
      describeChange(data.self, data.other.self),
    ],
    data.duration > 0 && ["Duration", time(data.duration)],
    [data.metric ? "Sum" : "Self time", amount(data.self)],
    data.wait > 0 && ["Waiting", amount(data.wait)],
    [`${capital(data.laneKind)}s`, integer(data.lanes)],
    data.hasCounts && ["Spans", integer(data.count)],
  ]);
  const lack = data.count ? "The spans add up to 0." : "There are no spans to show.";
  const lines = data.self ? data.summary : [lack];
  find("#summary").hidden = !lines.length;
  find("#summary ul").append(...lines.map((line) => make("li", {}, line)));
}

// ---- The flame graph ----

// A node has its sums in `now` and `before`. What is missing below it becomes one of `others`.
function callTree() {
  const root = {
    name: { text: "all" },
    now: { within: data.self, self: 0 },
    before: { within: data.other?.self ?? 0, self: 0 },
    depth: 0,
    children: [],
  };
  const nodes = [];
  for (const [
    parentAt,
    nameAt,
    count,
    self,
    within,
    otherSelf = 0,
    otherWithin = 0,
  ] of data.nodes) {
    const parent = nodes[parentAt] ?? root;
    const name = names[nameAt] ?? others;
    const [now, before] = [
      { self, within },
      { self: otherSelf, within: otherWithin },
    ];
    const node = { name, count, now, before, parent, depth: parent.depth + 1, children: [] };
    nodes.push(node);
    parent.children.push(node);
  }
  return root;
}

function groupOf(members) {
  const [now, before] = ["now", "before"].map((run) => ({
    within: sum(members, (node) => node[run].within),
  }));
  const name = { text: `${integer(members.length)} narrow frames`, colour: others.colour };
  return { name, now, before, parent: members[0].parent, depth: members[0].depth, members };
}

// From blue through grey to red, for -1 to 1.
function changeColour(change) {
  const [grey, end] = [[205, 210, 218], change > 0 ? [244, 104, 92] : [84, 156, 240]];
  return `rgb(${grey.map((from, at) => Math.round(from + (end[at] - from) * Math.abs(change)))})`;
}

function flameGraph() {
  const ROW = 22;
  const plot = find("#flame .plot");
  const root = callTree();
  const hint = find("#found").textContent;
  const settings = { run: "now", colour: hasOther ? "change" : "name" };
  const frames = new Map(); // the element of each node that is drawn, from left to right
  const nodeOfFrame = new WeakMap();
  let focus = root;
  let outlined = null;
  let plotWidth = 0;
  const widthOf = (node) => node[settings.run].within;

  // A frame that has doubled or halved has the strongest colour.
  function colourOf({ name, now, before }) {
    if (settings.colour === "name") return name.colour;
    const change = (now.within - before.within) / (Math.max(now.within, before.within) || 1);
    return changeColour(Math.sign(change) * Math.min(1, Math.abs(2 * change)) ** 0.7);
  }

  function addFrame(node, left, width) {
    const frame = make("div", { className: "frame" });
    frame.classList.toggle("root", node === root);
    frame.classList.toggle("above", node.depth < focus.depth);
    frame.classList.toggle(
      "dimmed",
      node !== root && (node.members ?? [node]).every(({ name }) => isDimmed(name)),
    );
    frame.classList.toggle("thin", width < 4);
    if (width > 28) frame.append(make("bdi", {}, node.name.text));
    if (width > 74 + 7 * node.name.text.length) {
      const change = node.now.within - node.before.within;
      const text = settings.colour === "change" ? signed(change, amount) : amount(widthOf(node));
      frame.append(make("small", {}, text));
    }
    const [x, size] = [left, width].map((pixels) => `${(100 * pixels) / plotWidth}%`);
    plot.append(
      styled(frame, { left: x, width: size, top: node.depth * ROW, background: colourOf(node) }),
    );
    frames.set(node, frame);
    nodeOfFrame.set(frame, node);
  }

  // Siblings too narrow to see share one frame, until a zoom widens them.
  function addFrames(siblings, left, scale) {
    const isNarrow = (node) => widthOf(node) * scale < 1;
    for (const node of siblings.filter((each) => !isNarrow(each))) {
      addFrame(node, left, widthOf(node) * scale);
      addFrames(node.children, left, scale);
      left += widthOf(node) * scale;
    }
    const members = siblings.filter((node) => isNarrow(node) && widthOf(node) > 0);
    const width = sum(members, widthOf) * scale;
    if (width >= 0.3) addFrame(members.length > 1 ? groupOf(members) : members[0], left, width);
  }

  function draw() {
    plotWidth = plot.clientWidth;
    plot.replaceChildren();
    frames.clear();
    for (let above = focus.parent; above; above = above.parent) addFrame(above, 0, plotWidth);
    addFrames(focus.members ?? [focus], 0, plotWidth / (widthOf(focus) || Infinity));
    styled(plot, { height: (greatest([...frames.keys()], (node) => node.depth) + 1) * ROW });
    find("#flame .reset").hidden = focus === root;
    find("#flame .scale").hidden = settings.colour !== "change";

    const marked = names.filter((name) => !isDimmed(name));
    const self = sum(marked, (name) => name.self);
    const found = `Marked: ${counted(marked.length, "name")}, with ${amount(self)} of self${data.metric ? "" : " time"}`;
    find("#found").textContent = isMarking() ? `${found} (${percent(self, data.self)}).` : hint;
  }

  explore(plot, {
    itemAt: (event) => nodeOfFrame.get(event.target.closest(".frame")),
    step(node, dx, dy) {
      const drawn = [...frames.keys()];
      if (!node) return drawn.find((each) => each.depth === focus.depth);
      if (dy) return dy < 0 ? node.parent : drawn.find((each) => each.parent === node);
      const row = drawn.filter((each) => each.depth === node.depth);
      return row[row.indexOf(node) + dx];
    },
    outline(node) {
      outlined?.classList.remove("current");
      outlined = frames.get(node);
      outlined?.classList.add("current");
      return outlined;
    },
    describe({ name, count, now, before, parent, members }) {
      const isNamed = parent && name !== others && !members;
      return [
        parent ? nameLabel(name) : name.text,
        ["With callees", `${amount(now.within)} · ${percent(now.within, root.now.within)}`],
        hasOther && ["In the other run", amount(before.within)],
        hasOther && ["Change", describeChange(now.within, before.within)],
        isNamed && ["Self", `${amount(now.self)} · ${percent(now.self, root.now.within)}`],
        isNamed && hasOther && ["Change in self", describeChange(now.self, before.self)],
        count > 0 && data.hasCounts && [isNamed ? "Count" : "Paths", integer(count)],
        parent?.parent && ["Of its caller", percent(now.within, parent.now.within)],
      ];
    },
    zoom(node) {
      focus = node ?? root;
      draw();
    },
  });

  for (const choice of document.querySelectorAll("#flame .choice")) {
    choice.hidden = !hasOther;
    choice.addEventListener("click", ({ target }) => {
      if (!target.value) return;
      settings[choice.id] = target.value;
      for (const button of choice.children) button.setAttribute("aria-pressed", button === target);
      while (focus.parent && !widthOf(focus)) focus = focus.parent;
      draw();
    });
  }
  find("#flame").hidden = false;
  styled(find("#flame .scale i"), {
    background: `linear-gradient(90deg, ${[-1, 0, 1].map(changeColour)})`,
  });
  if (data.foldedPaths) {
    const which = `${counted(data.foldedPaths, "call path")}, the narrowest or the deepest`;
    find("#flame .folded").textContent = `To keep this page small, “others” stands for ${which}.`;
  }
  return draw;
}

// ---- Activity ----

// Round times from `from` to `to`, no more than `most` of them.
function timeTicks(from, to, most) {
  const gap = roundUp((to - from) / most);
  const unit = clamp(Math.floor(Math.log10(to) / 3), 0, 3);
  const ticks = [];
  for (let at = Math.ceil(from / gap) * gap; at < to; at += gap) {
    ticks.push([at, at ? `${at / 1000 ** unit} ${["ns", "µs", "ms", "s"][unit]}` : "0"]);
  }
  return ticks;
}

function activityChart() {
  const { origin, start, step, steps, blocks } = data.activity;
  const [ALL_HEIGHT, ALL_GAP, SIDE_GAP] = [44, 8, 12];
  const plot = find("#activity .plot");
  const all = { text: `all ${data.laneKind}s`, blocks };
  const lines = blocks.map((block) => ({
    text: block.first + (block.last ? ` … ${block.last}` : ""),
    blocks: [block],
  }));
  const lineHeight = clamp(Math.floor(400 / lines.length), 2, 28);
  const timeOf = (at) => clamp(start + at * step, 0, data.duration);
  let [first, last] = [0, steps]; // the steps in view
  let rows = [];
  let timeWidth = 0;
  let laidOut = "";

  // The self time of each name in some steps, and how much time the tracks had there.
  function measure(line, from, to) {
    const times = new Map();
    for (const { tracks, cells } of line.blocks) {
      for (const pairs of cells.slice(from, to)) {
        for (let at = 0; at < pairs.length; at += 2) {
          const name = names[pairs[at]] ?? others;
          times.set(name, (times.get(name) ?? 0) + (pairs[at + 1] / 100) * step * tracks);
        }
      }
    }
    const parts = [...times].sort(([a], [b]) => a.rank - b.rank);
    const room = (timeOf(to) - timeOf(from)) * sum(line.blocks, (block) => block.tracks);
    const busy = sum(parts, ([, self]) => self);
    return { line, from, to, parts, busy, room: Math.max(room, busy, 1) };
  }

  // Each row has a cell for every two pixels or more, and then one for all that is in view.
  function layOut() {
    const sideWidth = clamp(plot.clientWidth * 0.13, 44, 150);
    timeWidth = plot.clientWidth - sideWidth - SIDE_GAP;
    const stride = Math.ceil((2 * (last - first)) / Math.max(timeWidth, 2));
    let top = 0;
    rows = (lines.length > 1 ? [all, ...lines] : lines).map((line, y) => {
      const height =
        line === all ? ALL_HEIGHT : lineHeight - (lineHeight > 8 ? 2 : lineHeight > 4 ? 1 : 0);
      const cells = [];
      for (let from = first; from < last; from += stride) {
        const to = Math.min(from + stride, last);
        const left = xOf(timeOf(from));
        cells.push({
          ...measure(line, from, to),
          box: sharpBox(left, top, xOf(timeOf(to)) - left, height),
        });
      }
      const box = sharpBox(timeWidth + SIDE_GAP, top, sideWidth, height);
      cells.push({ ...measure(line, first, last), box, isSum: true });
      top += line === all ? ALL_HEIGHT + ALL_GAP : lineHeight;
      return cells.map((cell, x) => Object.assign(cell, { x, y }));
    });
    styled(plot, { height: top });
  }

  const xOf = (at) => ((at - timeOf(first)) / (timeOf(last) - timeOf(first))) * timeWidth;

  // What would be less than a pixel is stretched to one, so that rare work still shows.
  function paintStack(paint, { box, isSum }, shares, well) {
    const busy = sum(shares, ([, share]) => share);
    const stretch = Math.max(1, 1 / (isSum ? box.width : box.height) / (busy || 1));
    const stack = shares.map(([colour, share]) => [colour, share * stretch]);
    let filled = 0;
    for (const [colour, share] of [...stack, [well, Math.max(0, 1 - busy * stretch)]]) {
      const part = isSum
        ? { left: box.left + box.width * filled, width: box.width * share }
        : { top: box.top + box.height * (1 - filled - share), height: box.height * share };
      paint(colour, { ...box, ...part });
      filled += share;
    }
  }

  // Marked names come first, so that they can be compared along a common edge. The sums then have
  // only those, and the greatest fills its box.
  function paintCells() {
    const paint = painterOf(plot.querySelector("canvas"));
    const [well, dim] = [themeColour("well"), themeColour("dim")];
    const marked = new Set([...names, others].filter((name) => !isDimmed(name)));
    const markedShare = ({ parts, room }) =>
      sum(parts, ([name, self]) => marked.has(name) * self) / room;
    const sumScale = (isMarking() && greatest(rows, (cells) => markedShare(cells.at(-1)))) || 1;
    for (const cell of rows.flat()) {
      const room = cell.room * (cell.isSum ? sumScale : 1);
      const shares = cell.parts
        .filter(([name]) => marked.has(name))
        .map(([name, self]) => [name.colour, self / room]);
      if (isMarking() && !cell.isSum) shares.push([dim, cell.busy / room - markedShare(cell)]);
      paintStack(paint, cell, shares, well);
    }
  }

  function draw() {
    const layout = String([first, last, plot.clientWidth, devicePixelRatio]);
    if (layout !== laidOut) layOut();
    laidOut = layout;
    paintCells();

    const ticks = timeTicks(timeOf(first), timeOf(last), timeWidth / 70)
      .filter(([at, text]) => xOf(at) + 8 + 6 * text.length < timeWidth)
      .map(([at, text]) => styled(make("span", { className: "tick" }, text), { left: xOf(at) }));
    const side = styled(make("span", {}, isMarking() ? "marked" : "sum"), {
      left: timeWidth + SIDE_GAP - 4,
    });
    find("#activity .axis").replaceChildren(...ticks, side);
    find("#activity .reset").hidden = last - first === steps;
    for (const [button, name] of legend) showMark(button, name);
  }

  function showSteps(from, count) {
    count = clamp(Math.round(count), Math.min(4, steps), steps);
    first = clamp(Math.round(from), 0, steps - count);
    last = first + count;
    draw();
  }

  explore(plot, {
    ...gridView(plot, () => rows),
    describe({ line, from, to, parts, busy, room }) {
      const sorted = [...parts].sort(([, a], [, b]) => b - a);
      const value = (self) => `${time(self)} · ${percent(self, room)}`;
      const idle = room - busy;
      const rest = sorted.slice(8);
      return [
        make("bdi", {}, line.text),
        [`From ${time(timeOf(from))}`, `for ${time(timeOf(to) - timeOf(from))}`],
        ...sorted.slice(0, 8).map(([name, self]) => [nameLabel(name), value(self)]),
        rest.length > 0 && [`${rest.length} more`, value(sum(rest, ([, self]) => self))],
        idle > room / 200 && ["Idle or waiting", value(idle)],
      ];
    },
    zoom(cell) {
      const count = (last - first) / 3;
      if (!cell) showSteps(0, steps);
      else if (!cell.isSum) showSteps((cell.from + cell.to - count) / 2, count);
    },
    drag(from, to, isOver) {
      const [left, right] = [Math.min(from, to), Math.max(from, to)].map((fraction) =>
        Math.min(fraction * plot.clientWidth, timeWidth),
      );
      styled(plot.querySelector(".range"), { left, width: right - left }).hidden = isOver;
      const stepsAPixel = (last - first) / timeWidth;
      if (isOver && right > left)
        showSteps(first + left * stepsAPixel, (right - left) * stepsAPixel);
    },
  });

  const legend = measure(all, 0, steps)
    .parts.filter(([name]) => name.rank < PALETTE.length || name === others)
    .map(([name]) => [
      Object.assign(nameLabel(name, "button"), { onclick: () => toggle(name) }),
      name,
    ]);
  find("#activity .legend").append(...legend.map(([button]) => button));
  if (lines.length > 1) {
    const style = { height: ALL_HEIGHT + ALL_GAP, lineHeight: ALL_HEIGHT };
    find("#activity .labels").append(styled(make("div", {}, all.text), style));
  }
  find("#activity .labels").append(
    ...rowLabels(
      blocks.map((block) => block.first),
      lineHeight,
    ),
  );

  const most = greatest(blocks, (block) => block.lanes);
  find("#activity .folded").append(
    hasOther ? "This run only. " : "",
    `Summed in steps of ${time(step)}.`,
    Number(origin) ? ` Time 0 is ${origin} s in the trace.` : "",
    most > 1 ? ` A row holds up to ${integer(most)} neighbouring ${data.laneKind}s.` : "",
    legend.some(([, name]) => name === others)
      ? " A step's lesser names are folded into “others”."
      : "",
  );
  find("#activity").hidden = false;
  return draw;
}

// ---- The table ----

// A column has a `title`, a `value` to sort by, and a way to `show` that. It may instead be a `bar`.
function tableColumns() {
  const change = (name) => name.self - name.otherSelf;
  const field = (title, key, show, className = "wide") => ({
    title,
    value: (name) => name[key],
    show,
    className,
  });
  const coloured = (text, name) => make("span", { className: trend(change(name)) }, text);
  const all = [...names, others];
  const mostSelf = greatest(all, (name) => name.self) || 1;
  const mostRise = greatest(all, change);
  const mostFall = greatest(all, (name) => -change(name));
  const ofRange = (value) => `${(100 * value) / (mostRise + mostFall || 1)}%`;

  const own = [
    field("Self", "self", amount, ""),
    field("Share", "self", (self) => percent(self, data.self), ""),
    { bar: (name) => ({ width: `${(100 * name.self) / mostSelf}%`, background: name.colour }) },
    field("Total", "total", amount),
    data.wait > 0 && field("Waiting", "wait", amount),
    data.hasCounts && field("Count", "count", integer),
    data.hasCounts && {
      title: "Mean self",
      value: (name) => name.self / name.count || 0,
      show: amount,
      className: "wide",
    },
  ];
  const compared = [
    {
      title: "Change",
      value: (name) => Math.abs(change(name)),
      show: (_, name) => coloured(signed(change(name), amount), name),
    },
    {
      title: "Relative",
      value: (name) => change(name) / name.otherSelf || 0,
      show: (_, name) => coloured(ratioOfChange(name.self, name.otherSelf), name),
    },
    {
      bar: (name) => ({
        marginLeft: ofRange(mostFall + Math.min(0, change(name))),
        width: ofRange(Math.abs(change(name))),
        background: changeColour(Math.sign(change(name))),
      }),
    },
    field("Self", "self", amount),
    field("Other self", "otherSelf", amount),
    data.hasCounts && field("Count", "count", integer),
    data.hasCounts && field("Other count", "otherCount", integer),
  ];
  return [
    ...(hasOther ? compared : own),
    names.some((name) => name.imbalance) && {
      title: "Imbalance",
      value: (name) => name.imbalance,
      className: hasOther ? "wide" : "",
      about: `The greatest self of a ${data.laneKind}, over the mean of those that have the name`,
      show: (ratio) => `${ratio.toFixed(2)}×`,
    },
    data.lanes > 1 && field("Most on", "greatest", (text) => make("bdi", {}, text), "wide who"),
  ].filter(Boolean);
}

function nameTable() {
  const SHORT = 15;
  const columns = tableColumns();
  const byName = { title: "Name", value: (name) => name.text };
  const more = find("#names .more");
  const collator = new Intl.Collator("en", { numeric: true });
  const rows = new Map();
  let [sortedBy, sign, isLong] = [columns[0], -1, false];

  function cellOf(column, name) {
    if (column.bar)
      return make("td", { className: "bar wide" }, styled(make("div"), column.bar(name)));
    const value = column.value(name);
    return make(
      "td",
      { className: column.className ?? "" },
      value === undefined ? "" : column.show(value, name),
    );
  }

  function rowOf(name) {
    const button = nameLabel(name, "button");
    const row = make(
      "tr",
      {},
      make("td", {}, button),
      ...columns.map((column) => cellOf(column, name)),
    );
    const describe = (point) => {
      const texts = columns.map((column, at) => [column.title, row.cells[at + 1].textContent]);
      showDetails([nameLabel(name), ...texts.filter(([, text]) => text)], point);
    };
    row.onclick = (event) => {
      toggle(name);
      describe(event.detail ? event : centreOf(button));
    };
    button.onpointermove = describe;
    button.onfocus = () => describe(centreOf(button));
    button.onblur = hideDetails;
    row.onpointerleave = button.onpointerleave = (event) =>
      event.pointerType !== "touch" && hideDetails();
    return row;
  }

  function compare(a, b) {
    const [x, y] = [sortedBy.value(a), sortedBy.value(b)];
    if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
    return sign * (typeof x === "number" ? x - y : collator.compare(x, y));
  }

  function draw() {
    const listed = names
      .filter((name) => (name.count || name.otherCount) && (chosen || !isDimmed(name)))
      .sort(compare);
    const shown = isLong ? listed : listed.slice(0, SHORT);
    if (others.names && !sought) shown.push(others);
    for (const name of shown) {
      if (!rows.has(name)) rows.set(name, rowOf(name));
      showMark(rows.get(name).querySelector("button"), name);
    }
    // Rows that stay in place keep the keyboard's focus.
    const body = find("#names tbody");
    const wanted = shown.map((name) => rows.get(name));
    if (wanted.length !== body.rows.length || wanted.some((row, at) => row !== body.rows[at])) {
      body.replaceChildren(...wanted);
    }
    more.hidden = listed.length <= SHORT;
    more.textContent = isLong ? `Show ${SHORT}` : `Show all ${integer(listed.length)}`;
    for (const [column, heading] of headings) {
      heading.ariaSort = column !== sortedBy ? null : sign > 0 ? "ascending" : "descending";
    }
  }

  const headings = [byName, ...columns].map((column) => {
    if (column.bar) return [column, make("th", { className: "wide" })];
    const onclick = () => {
      const isText = names.some((name) => typeof column.value(name) === "string");
      sign = column === sortedBy ? -sign : isText ? 1 : -1;
      sortedBy = column;
      draw();
    };
    const button = make("button", { onclick, title: column.about ?? "" }, column.title);
    return [column, make("th", { className: column.className ?? "" }, button)];
  });
  find("#names thead tr").append(...headings.map(([, heading]) => heading));
  more.onclick = () => {
    isLong = !isLong;
    draw();
  };
  find("#names").hidden = false;
  find("#names .folded").append(
    others.names
      ? `The last row, “others”, stands for ${counted(others.names, "lesser name")}. `
      : "",
    names.some((name) => name.isCut) ? "Very long names are cut short, and end in “…”." : "",
  );
  return draw;
}

// ---- Traffic ----

function trafficMatrix() {
  const { ranks, block, rows: numbers } = data.traffic;
  const plot = find("#traffic .plot");
  const [low, ramp, high] = find("#traffic .scale").children;
  const most = greatest(numbers.flat(), (size) => size);
  const least = numbers.flat().reduce((min, size) => (size ? Math.min(min, size) : min), most / 10);
  const levelOf = (size) => Math.log(size / least) / Math.log(most / least);
  let rows = [];

  function ranksOf(at) {
    const [first, last] = [at * block, Math.min((at + 1) * block, ranks) - 1];
    return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
  }

  function draw() {
    const side = Math.min(44, (find("#traffic .chart").clientWidth - 50) / numbers.length);
    const width = side - (side > 8 ? 1 : 0);
    styled(plot, { width: side * numbers.length, height: side * numbers.length });
    rows = numbers.map((sizes, y) =>
      sizes.map((size, x) => ({ size, x, y, box: sharpBox(x * side, y * side, width, width) })),
    );
    const paint = painterOf(plot.querySelector("canvas"));
    const [well, accent] = [themeColour("well"), themeColour("accent")];
    const shade = (level) => accent + Math.round(56 + 199 * level).toString(16); // as its opacity
    for (const { size, box } of rows.flat()) paint(size ? shade(levelOf(size)) : well, box);
    styled(ramp, { background: `linear-gradient(90deg, ${[0, 1].map(shade)})` });

    const texts = numbers.map((_, at) => String(at * block));
    const every = roundUp((10 + 7 * texts.at(-1).length) / side);
    const label = (text, at) => styled(make("span", {}, text), { left: at * side, minWidth: side });
    find("#traffic .labels").replaceChildren(...rowLabels(texts, side));
    find("#traffic .axis").replaceChildren(
      ...texts.flatMap((text, at) =>
        at % every || (every > 1 && at + every / 2 > texts.length) ? [] : label(text, at),
      ),
    );
  }

  explore(plot, {
    ...gridView(plot, () => rows),
    describe: ({ size, x, y }) => [
      `${ranksOf(y)} → ${ranksOf(x)}`,
      ["Sent", bytes(size)],
      x !== y && ["Sent back", bytes(numbers[x][y])],
    ],
  });
  low.textContent = bytes(least);
  high.textContent = `${bytes(most)} (logarithmic)`;
  if (block > 1)
    find("#traffic .folded").textContent = `Summed in blocks of ${integer(block)} ranks.`;
  find("#traffic").hidden = false;
  return draw;
}

// ---- The page ----

function redraw() {
  for (const draw of views) draw();
}

header();
if (data.self || data.other?.self) views.push(flameGraph());
if (data.count || data.other?.count) views.push(nameTable());
if (data.activity && data.duration > 0) views.push(activityChart());
if (data.traffic?.rows.flat().some(Boolean)) views.push(trafficMatrix());
let drawnWidth = find("main").clientWidth;
redraw();

find("#search").addEventListener("input", (event) => mark(null, event.target.value));
addEventListener("keydown", (event) => event.key === "Escape" && isMarking() && mark(null, ""));
addEventListener("pointerdown", hideDetails, true);
addEventListener("wheel", hideDetails, { passive: true });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
new ResizeObserver(() => {
  if (drawnWidth === find("main").clientWidth) return;
  drawnWidth = find("main").clientWidth;
  requestAnimationFrame(redraw);
}).observe(find("main"));
