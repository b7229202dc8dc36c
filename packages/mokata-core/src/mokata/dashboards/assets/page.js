"use strict";

const POLL_INTERVAL_MS = 1000;
const HEARTBEAT_TIMEOUT_SECONDS = 10; // after this, the writer counts as stopped
const SECONDS_BY_UNIT = [["day", 86400], ["hour", 3600], ["minute", 60]];

const getElement = (id) => document.getElementById(id);
const announceStatus = (text) => { getElement("news").textContent = text; };
const setText = (node, text) => { if (node.textContent !== text) node.textContent = text; };

function updateRelativeTimes(root) {
  const relative = new Intl.RelativeTimeFormat("en");
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime), seconds = (date - Date.now()) / 1000;
    if (Number.isNaN(seconds)) continue;
    const [unit, size] = SECONDS_BY_UNIT.find(([, size]) => Math.abs(seconds) >= size) ?? [];
    const fallbackText = seconds > 0 ? "in under a minute" : "just now";
    setText(time, unit ? relative.format(Math.trunc(seconds / size), unit) : fallbackText);
    time.title = date.toLocaleString();
  }
}

async function copyCommand(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  announceStatus(button.textContent);
  setTimeout(() => { button.textContent = "Copy"; }, 1500);
}

// Change only what differs. The nodes that stay keep their focus, selection and open state.
function patchNode(node, newNode) {
  if (node.nodeType === Node.TEXT_NODE) return setText(node, newNode.data);
  for (const name of new Set([...node.getAttributeNames(), ...newNode.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === newNode.getAttribute(name)) continue;
    if (newNode.hasAttribute(name)) node.setAttribute(name, newNode.getAttribute(name));
    else node.removeAttribute(name);
  }
  let cursor = node.firstChild;
  const removeUntil = (end) => {
    while (cursor !== end) {
      const removedNode = cursor;
      cursor = cursor.nextSibling;
      removedNode.remove();
    }
  };
  for (const child of [...newNode.childNodes]) {
    const match = findMatchingNode(child, cursor);
    if (match) {
      removeUntil(match);
      patchNode(match, child);
      cursor = match.nextSibling;
    } else {
      node.insertBefore(child, cursor);
    }
  }
  removeUntil(null);
}

// The next node of the same kind and id. Without an id, the search never passes a node with one.
function findMatchingNode(child, node) {
  const getKey = ({ nodeName, id, classList }) => `${nodeName} ${id} ${classList?.[0]}`;
  for (; node && (child.id || !node.id); node = node.nextSibling) {
    if (getKey(node) === getKey(child)) return node;
  }
  return null;
}

function loadScript(kind) {
  return new Promise((resolve) => {
    const script = document.createElement("script");
    script.src = `${document.body.dataset.page}.${kind}.js?${Date.now()}`;
    script.onload = script.onerror = () => resolve(script.remove());
    document.head.append(script);
  });
}

function startPolling(displayedVersion) {
  let heartbeat = { version: "", at: 0 }, isPaused = false, state = "Live";

  function renderState() {
    const isAlive = heartbeat.version && Date.now() / 1000 - heartbeat.at < HEARTBEAT_TIMEOUT_SECONDS;
    const newState = !isAlive ? "Stopped" : isPaused ? "Paused" : "Live";
    if (newState !== state) announceStatus(newState);
    state = document.body.dataset.state = newState;
    setText(getElement("state"), state);
    getElement("stopped").hidden = Boolean(isAlive);
    getElement("pause").hidden = !isAlive;
  }

  window.mokata = {
    pulse(newHeartbeat) { heartbeat = newHeartbeat; },
    content({ version, title, html }) {
      const template = document.createElement("template");
      template.innerHTML = `<title>${title}</title><main>${html}</main>`;
      const [heading, main] = template.content.children;
      updateRelativeTimes(main);
      patchNode(document.querySelector("main"), main);
      const oldTitle = document.title;
      document.title = heading.textContent;
      if (document.title !== oldTitle) announceStatus(document.title);
      displayedVersion = version;
    },
  };

  getElement("pause").onclick = (event) => {
    isPaused = !isPaused;
    event.target.textContent = isPaused ? "Resume" : "Pause";
    renderState();
  };

  (async function pollWriter() {
    await loadScript("pulse");
    const isOutdated = heartbeat.version && heartbeat.version !== displayedVersion;
    if (isOutdated && !isPaused) await loadScript("content");
    renderState();
    setTimeout(pollWriter, POLL_INTERVAL_MS);
  })();
}

document.documentElement.classList.add("scripted");
document.addEventListener("click", ({ target }) => target.matches(".copy") && copyCommand(target));
updateRelativeTimes(document);
setInterval(updateRelativeTimes, 15 * POLL_INTERVAL_MS, document);
if (document.body.dataset.version) startPolling(document.body.dataset.version);
