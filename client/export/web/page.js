// The page itself. Names and labels can hold anything, so they only ever become text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { report, objects } = data.reply;
const { walls = [], doors = [], windows = [] } = data.reply.layout ?? {};
const { rooms = [], storeys = [] } = data.reply.graph ?? {};
const [colors, relations, noStand] = [data.colors, data.relations, data.noStand].map((map) => new Map(Object.entries(map)));
const size = sub(data.max, data.min);
const origin = add(data.min, scale(size, 0.5));
const frameOf = (entity) => new Frame(entity.pose, origin);
const floors = storeys.length ? storeys.map(({ grid }) => frameOf(grid).center[2]) : [-size[2] / 2];
const nameOf = (object) => object.name || object.label;
const outlineOf = (room) => room.polygon.map((corner) => add(sub(toVector(corner), origin), [0, 0, 0.05]));

function append(parent, tag, text, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function decode(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
}

// Gives the colour of the smallest object that holds a point, if any does. Objects are filed by the
// square metre, so that a whole floor's take no longer to search than a room's.
function objectColors() {
  const squares = new Map();
  const key = (x, y) => Math.floor(x) * 1e6 + Math.floor(y);
  const volume = ({ size }) => size.x * size.y * size.z;
  for (const object of objects.toSorted((a, b) => volume(a) - volume(b))) {
    const box = { frame: frameOf(object), size: toVector(object.size), color: toColor(colors.get(object.label), 1) };
    const [x, y] = box.frame.center;
    const reach = Math.min(Math.ceil(Math.hypot(object.size.x, object.size.y) / 2), 10);
    for (let i = -reach; i <= reach; i++) {
      for (let j = -reach; j <= reach; j++) squares.set(key(x + i, y + j), [...(squares.get(key(x + i, y + j)) ?? []), box]);
    }
  }
  return (at) => squares.get(key(at[0], at[1]))?.find(({ frame, size }) => frame.holds(size, at))?.color;
}

// A scan without colour takes its objects', and is otherwise grey: pale on the floor.
function pointBytes() {
  const given = decode(data.points);
  const count = data.pointCount;
  if (given.length === 9 * count) return given;
  const bytes = new Uint8Array(9 * count);
  bytes.set(given);
  const steps = new Uint16Array(bytes.buffer, 0, 3 * count);
  const colorAt = objectColors();
  for (let i = 0; i < count; i++) {
    const at = size.map((length, axis) => (steps[3 * i + axis] / 65535 - 0.5) * length);
    const rise = at[2] - (floors.findLast((floor) => floor < at[2] + 0.15) ?? floors[0]);
    const color = (rise > 0.08 && colorAt(at)) || [0.42, 0.47, 0.55];
    const strength = clamp(0.3 + 0.6 * rise, 0.3, 0.75);
    for (let c = 0; c < 3; c++) bytes[6 * count + 3 * i + c] = 255 * (1 - strength * (1 - color[c]));
  }
  return bytes;
}

function drawStandPoses(shapes, object, count, length) {
  object.standPoses.slice(0, count).forEach((stand, rank) => {
    const reachable = stand.reachability !== "REACHABILITY_UNREACHABLE";
    shapes.arrow(frameOf(stand), rank ? 0.7 * length : length, colors.get(object.label), reachable);
  });
}

function drawBoxes(shapes, entities, hex, alpha, width) {
  for (const entity of entities) shapes.box(frameOf(entity), toVector(entity.size), hex ?? colors.get(entity.label), alpha, width);
}

const LAYERS = {
  Walls(shapes) {
    drawBoxes(shapes, walls, "#52606d", 0.025, 0.018);
    drawBoxes(shapes, doors, "#e8890c", 0.12, 0.035);
    drawBoxes(shapes, windows, "#2f9be0", 0.12, 0.035);
  },
  Objects: (shapes) => drawBoxes(shapes, objects, null, 0.1, 0.016),
  Rooms: (shapes) => rooms.forEach((room) => shapes.outline(outlineOf(room), "#1f2933", 0.035)),
  "Stand poses": (shapes) => objects.forEach((object) => drawStandPoses(shapes, object, 1, 0.24)),
  Drivable(shapes) {
    for (const { grid } of storeys) shapes.cells(frameOf(grid), grid, decode(grid.drivable), toColor("#3fb866", 0.3));
  },
};

const gl = byId("view").getContext("webgl", { alpha: false });
const renderer = gl && new Renderer(gl);
const camera = new Camera(byId("view"), size, redraw);
const layers = [];
const labels = [];
const highlights = new Map();
let selected = null;
let pending = 0;

function build(draw) {
  const shapes = new Shapes();
  draw(shapes);
  return renderer?.shapes(shapes);
}

function addSwitch(name) {
  const label = append(byId("layers"), "label", name);
  const box = append(label, "input", "", { type: "checkbox", name, checked: true, onchange: redraw });
  label.prepend(box);
  return box;
}

function addLabel(text, anchor, object) {
  const element = append(byId("labels"), "span", text, { className: object ? "" : "room" });
  if (object) element.style.setProperty("--color", colors.get(object.label));
  labels.push({ element, anchor, object, size: [element.offsetWidth, element.offsetHeight] });
}

// A label that would cover an earlier one is left out. The selected object's comes first.
function placeLabels(cut) {
  const taken = [];
  const rank = (label) => (selected && label.object === selected ? 0 : 1);
  for (const { element, anchor, size } of labels.toSorted((a, b) => rank(a) - rank(b))) {
    const at = labelSwitch.checked && anchor[2] <= cut && camera.project(anchor);
    const covers = (other) => [0, 1].every((i) => 2 * Math.abs(at[i] - other.at[i]) < size[i] + other.size[i]);
    element.hidden = !at || taken.some(covers);
    if (element.hidden) continue;
    taken.push({ at, size });
    element.style.transform = `translate(${Math.round(at[0] - size[0] / 2)}px, ${Math.round(at[1] - size[1] / 2)}px)`;
  }
}

function redraw() {
  cancelAnimationFrame(pending);
  pending = requestAnimationFrame(() => {
    const cut = byId("cut").valueAsNumber;
    byId("cut-at").value = `${(cut - floors[0]).toFixed(1)} m`;
    const parts = layers.filter(({ box }) => box.checked).map(({ part }) => part);
    renderer?.draw(selected ? [...parts, highlights.get(selected)] : parts, camera, cut);
    placeLabels(cut);
  });
}

function describe(object) {
  const way = (stand) => ({ REACHABILITY_REACHABLE: ` (${stand.pathLength.toFixed(1)} m away)`, REACHABILITY_UNREACHABLE: " (unreachable)" })[stand.reachability] ?? "";
  return {
    Name: nameOf(object),
    Class: `${object.label}${object.kind ? ` (${object.kind})` : ""}, score ${object.score.toFixed(2)}`,
    Size: `${toVector(object.size).map((length) => length.toFixed(2)).join(" × ")} m`,
    Affords: object.affordances.map((name) => name.replace("AFFORDANCE_", "").toLowerCase()).join(", "),
    States: object.states.join(", "),
    Relations: relations.get(object.id)?.replaceAll("; ", "\n"),
    "Stand poses": noStand.get(object.id) ?? object.standPoses.map((stand) => stand.number + way(stand)).join(", "),
  };
}

function select(object) {
  selected = object;
  for (const button of byId("list").querySelectorAll("button")) button.ariaPressed = String(button.object === object);
  byId("details").replaceChildren();
  byId("details").hidden = !object;
  for (const [term, text] of Object.entries(object ? describe(object) : {}).filter(([, text]) => text)) {
    append(byId("details"), "dt", term);
    append(byId("details"), "dd", text);
  }
  if (object && !highlights.has(object)) {
    highlights.set(object, build((shapes) => {
      drawBoxes(shapes, [object], null, 0.3, 0.04);
      drawStandPoses(shapes, object, Infinity, 0.36);
    }));
  }
  redraw();
}

function pick({ offsetX, offsetY }) {
  if (camera.travel > 4) return;
  const ray = camera.ray(offsetX, offsetY);
  const hits = objects
    .filter((object) => frameOf(object).center[2] - object.size.z / 2 < byId("cut").valueAsNumber)
    .map((object) => ({ object, distance: frameOf(object).hit(toVector(object.size), ray) }))
    .filter(({ distance }) => distance < Infinity);
  select(hits.sort((a, b) => a.distance - b.distance)[0]?.object ?? null);
}

function listObjects(heading, note, members) {
  append(append(byId("list"), "h2", `${heading} `), "small", note);
  for (const object of members.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true }))) {
    const button = append(byId("list"), "button", nameOf(object), { object, onclick: () => select(object === selected ? null : object) });
    button.style.setProperty("--color", colors.get(object.label));
    addLabel(nameOf(object), frameOf(object).at(0, 0, object.size.z / 2), object);
  }
}

document.title = byId("title").textContent = data.title;
byId("summary").textContent = data.summary;
const warnings = (report?.warnings ?? []).map(({ message }) => message);
byId("warnings").textContent = [...warnings, ...(gl ? [] : ["This browser has no WebGL, so there is no picture."])].join("\n");

if (data.pointCount) layers.push({ box: addSwitch("Points"), part: renderer?.points(pointBytes(), data.pointCount, size) });
for (const [name, draw] of Object.entries(LAYERS).slice(0, storeys.length ? Infinity : 2)) {
  layers.push({ box: addSwitch(name), part: build(draw) });
}
const labelSwitch = addSwitch("Labels");

for (const room of rooms.filter(({ polygon }) => polygon.length)) {
  addLabel(room.name, scale(outlineOf(room).reduce(add), 1 / room.polygon.length));
}
for (const room of rooms) listObjects(room.name, `${room.area.toFixed(1)} m²`, objects.filter(({ roomId }) => roomId === room.id));
const roomless = objects.filter(({ roomId }) => !roomId);
if (roomless.length) listObjects(rooms.length ? "In no room" : "Objects", "", roomless);

// The cut starts below any ceiling, which would hide the top storey.
Object.assign(byId("cut"), { min: -size[2] / 2, max: size[2] / 2 + 0.01, value: floors.at(-1) + 2.2, oninput: redraw });
byId("view").onclick = pick;
byId("oblique").onclick = () => camera.frame(-0.45, 0.9);
byId("top").onclick = () => camera.frame(0, Math.PI / 2);
byId("oblique").click();
new ResizeObserver(redraw).observe(byId("view"));
