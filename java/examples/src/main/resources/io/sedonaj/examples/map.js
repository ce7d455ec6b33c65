// A web-mercator map with no library. A place is [x, y], each from 0 to 1 across the world.
const TILE = 256;
const MOST_ZOOM = 22;
const ZONE = 64;
const CLICK_SLACK = 4;

const [map, zone, statistics] = ["map", "zone", "statistics"].map((id) => document.getElementById(id));
const tiles = new Map();

function toPlace(longitude, latitude) {
  const radians = (Math.max(-85, Math.min(85, latitude)) * Math.PI) / 180;
  return [longitude / 360 + 0.5, 0.5 - Math.asinh(Math.tan(radians)) / (2 * Math.PI)];
}

function toDegrees([x, y]) {
  return [(x - 0.5) * 360, (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI];
}

const layer = await (await fetch("layer")).json();
const [west, north] = toPlace(layer.west, layer.north);
const [east, south] = toPlace(layer.east, layer.south);
const fitting = Math.min(map.clientWidth / (east - west), map.clientHeight / (south - north));
const clampZoom = (zoom) => Math.max(0, Math.min(MOST_ZOOM, zoom));
let zoom = clampZoom(Math.floor(Math.log2(fitting / TILE)));
let centre = [(west + east) / 2, (north + south) / 2];

const worldSize = () => TILE * 2 ** zoom;

function placeAt(left, top) {
  return [
    centre[0] + (left - map.clientWidth / 2) / worldSize(),
    centre[1] + (top - map.clientHeight / 2) / worldSize(),
  ];
}

function addTile(name) {
  const image = Object.assign(new Image(TILE, TILE), { src: `tiles/${name}.png`, alt: "" });
  image.onerror = () => (image.hidden = true);
  tiles.set(name, map.appendChild(image));
  return image;
}

function draw() {
  const [left, top] = placeAt(0, 0);
  const [right, bottom] = placeAt(map.clientWidth, map.clientHeight);
  const count = 2 ** zoom;
  const unused = new Map(tiles);
  for (let y = Math.floor(Math.max(top, north) * count); y < Math.min(bottom, south) * count; y++) {
    for (let x = Math.floor(Math.max(left, west) * count); x < Math.min(right, east) * count; x++) {
      const name = `${zoom}/${x}/${y}`;
      const image = tiles.get(name) ?? addTile(name);
      image.style.left = `${x * TILE - Math.round(left * worldSize())}px`;
      image.style.top = `${y * TILE - Math.round(top * worldSize())}px`;
      unused.delete(name);
    }
  }
  for (const [name, image] of unused) {
    image.remove();
    tiles.delete(name);
  }
  zone.hidden = true;
}

const format = (value) => (value === null ? "none" : Number(value.toPrecision(6)));
let lastRequest;

async function measure(x, y) {
  const [left, top] = [x - ZONE / 2, y - ZONE / 2];
  zone.style.cssText = `left: ${left}px; top: ${top}px; width: ${ZONE}px; height: ${ZONE}px`;
  zone.hidden = false;
  const ring = [[0, 0], [0, ZONE], [ZONE, ZONE], [ZONE, 0], [0, 0]];
  const corners = ring.map(([dx, dy]) => toDegrees(placeAt(left + dx, top + dy)).join(" "));
  const body = `POLYGON((${corners.join(", ")}))`;
  const request = (lastRequest = fetch("statistics", { method: "POST", body }));
  const text = await request.then(describe).catch((error) => error.message);
  if (request === lastRequest) statistics.textContent = text;
}

async function describe(response) {
  if (!response.ok) return response.text();
  const entries = Object.entries(await response.json());
  return entries.map(([name, value]) => `${name.padEnd(7)}${format(value)}`).join("\n");
}

let press;
map.onpointerdown = (event) => {
  press = { x: event.clientX, y: event.clientY, centre, dragged: false };
  map.setPointerCapture(event.pointerId);
};
map.onpointermove = (event) => {
  if (!press) return;
  const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
  press.dragged ||= Math.hypot(dx, dy) > CLICK_SLACK;
  if (!press.dragged) return;
  centre = [press.centre[0] - dx / worldSize(), press.centre[1] - dy / worldSize()];
  draw();
};
map.onpointerup = (event) => {
  if (press && !press.dragged) measure(event.clientX, event.clientY);
  press = undefined;
};

for (const [id, step] of [["in", 1], ["out", -1]]) {
  document.getElementById(id).onclick = () => {
    zoom = clampZoom(zoom + step);
    draw();
  };
}
window.onresize = draw;
document.getElementById("scale").textContent = `Purple is ${format(layer.low)}, yellow ${format(layer.high)}.`;
draw();
