// Starts the program, and connects it to the browser. `host` is what the program calls, and is
// described in app/src/ui/platform/browser/host.rs.
"use strict";

const asLoaded = document.documentElement.cloneNode(true);
const canvas = document.querySelector("canvas");
const element = (id) => document.getElementById(id);
let compiled, program, worker, workKey;

// Background work: steps between frames, and one Web Worker.

const tasks = new MessageChannel();
let taskTimer;
let areTasksDue = false;

// A message, unlike a timer, is neither delayed nor slowed in a hidden tab.
function runTasksSoon() {
  if (!areTasksDue) tasks.port2.postMessage(null);
  areTasksDue = true;
}

tasks.port1.onmessage = () => {
  areTasksDue = false;
  clearTimeout(taskTimer);
  const delay = program?.runTasks();
  if (delay === 0) runTasksSoon();
  else if (delay > 0) taskTimer = setTimeout(runTasksSoon, delay);
};

let workerUrl;
function startWorker() {
  const source = [element("bindings").text, "\n", element("worker").text];
  workerUrl ??= URL.createObjectURL(new Blob(source, { type: "text/javascript" }));
  const started = new Worker(workerUrl);
  started.onmessage = ({ data }) => started === worker && takeFromWorker(data);
  started.onerror = (event) => {
    event.preventDefault();
    if (started === worker) takeFromWorker({ failure: event.message ?? "no Web Worker started" });
  };
  started.postMessage(compiled);
  return started;
}

function takeFromWorker({ fraction, name, file, reply, failure }) {
  if (file) return host.download(name, file);
  if (fraction !== undefined) return program?.workerProgress(fraction);
  if (reply) {
    program?.workerReplied(reply);
  } else {
    host.stopWorker();
    program?.workerFailed(failure);
  }
  runTasksSoon();
}

// Files.

async function openFiles(files, wereDropped) {
  try {
    const read = (file) => file.slice(0, program.bytesToRead()).arrayBuffer();
    const contents = (await Promise.all(files.map(read))).map((buffer) => new Uint8Array(buffer));
    program.openFiles(files.map((file) => file.name), contents, wereDropped);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    program.warn(`The file cannot be read: ${error.message}`);
  }
}

// A browser may refuse any use of its storage, as in a sandboxed frame.
function tryTo(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

const host = {
  address: () => location.href.split("#")[0],
  html: () => `<!doctype html>\n${asLoaded.outerHTML}\n`,
  width: () => canvas.clientWidth,

  chooseFiles(accept) {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    // iOS offers no file whose extension it does not know.
    if (!matchMedia("(pointer: coarse)").matches) input.accept = accept;
    input.onchange = () => openFiles([...input.files], false);
    input.click();
  },

  download(name, bytes) {
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  async copy(text) {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      const fill = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
        event.stopPropagation();
      };
      addEventListener("copy", fill, true);
      const isCopied = document.execCommand("copy");
      removeEventListener("copy", fill, true);
      if (!isCopied) program.warn("This browser does not let the page use the clipboard.");
    }
  },

  async requestPaste() {
    const text = await navigator.clipboard?.readText().catch(() => undefined);
    if (text === undefined) program.warn("This browser pastes only by its own keys: press Ctrl+V.");
    else if (text) program.paste(text);
  },

  load: (key) => tryTo(() => sessionStorage.getItem(key) ?? localStorage.getItem(key)),

  store(key, value, isLasting) {
    // An old value goes first, so that it never stands in for one that did not fit.
    const put = (storage, isWanted) => {
      storage.removeItem(key);
      if (isWanted) storage.setItem(key, value);
      return isWanted;
    };
    const forThisTab = tryTo(() => put(sessionStorage, true));
    const forLater = tryTo(() => put(localStorage, isLasting));
    return Boolean(forThisTab || forLater);
  },

  setTitle(title) {
    document.title = title;
  },

  setFullscreen(isOn) {
    // A lecture also works where the browser refuses.
    if (isOn) document.documentElement.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
  },

  announce(text) {
    if (element("status").textContent !== text) element("status").textContent = text;
  },

  endFrame(description, isBusy, hasNewLines) {
    if (canvas.ariaLabel !== description) canvas.ariaLabel = description;
    if (canvas.ariaBusy !== String(isBusy)) canvas.ariaBusy = isBusy;
    // For the browser's profiler. A microtask runs once the frame has been handed to the GPU.
    if (hasNewLines) {
      queueMicrotask(() => {
        performance.clearMarks("new lines");
        performance.mark("new lines");
      });
    }
    runTasksSoon();
  },

  fail(reason) {
    if (!element("recovery").hidden) return;
    program = undefined;
    host.stopWorker();
    element("message").textContent = reason;
    element("discard").hidden = !workKey;
    element("notice").hidden = element("recovery").hidden = false;
  },

  sendToWorker(message) {
    const copy = message.slice();
    try {
      worker ??= startWorker();
      worker.postMessage(copy, [copy.buffer]);
    } catch (error) {
      queueMicrotask(() => takeFromWorker({ failure: error.message }));
    }
  },

  stopWorker() {
    worker?.terminate();
    worker = undefined;
  },
};

// Events that eframe leaves to the browser, or takes in a way that does not suit the program.

function listen() {
  const first = { capture: true };
  addEventListener("keydown", (event) => {
    const isTyping = event.target !== canvas;
    const letters = event.shiftKey ? /^c$/i : isTyping ? /^[ei]$/i : /^[abdeiy]$/i;
    const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey && letters.test(event.key);
    if (isCommand || (/^F(1|3|5|10)$/.test(event.key) && !event.ctrlKey)) event.preventDefault();
  }, first);
  // A second finger is part of a pinch, and not another press.
  for (const type of ["pointerdown", "pointerup"]) {
    addEventListener(type, (event) => event.isPrimary || event.stopPropagation(), first);
  }
  // eframe would give the program only the files' names.
  addEventListener("drop", (event) => {
    event.preventDefault();
    event.stopPropagation();
    canvas.dispatchEvent(new DragEvent("dragleave"));
    openFiles([...event.dataTransfer.files], true);
  }, first);
  addEventListener("beforeunload", (event) => program?.keepWork() && event.preventDefault());
  addEventListener("pagehide", () => program?.keepWork());
  document.addEventListener("visibilitychange", () => program?.keepWork());
  addEventListener("hashchange", () => location.reload());
}

function decodeBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

// When Chromium emulates a tablet, it still measures elements in the real screen's pixels. Without
// that measure eframe goes by devicePixelRatio, as it does in Safari.
function distrustEmulatedPixels() {
  const observer = new ResizeObserver(([entry]) => {
    observer.disconnect();
    const pixels = entry.devicePixelContentBoxSize?.[0].inlineSize;
    if (Math.abs(pixels - entry.contentRect.width * devicePixelRatio) > 2) {
      delete ResizeObserverEntry.prototype.devicePixelContentBoxSize;
    }
  });
  observer.observe(canvas);
}

async function start() {
  distrustEmulatedPixels();
  const packed = new Blob([decodeBase64(element("program").text)]).stream();
  const unpacked = packed.pipeThrough(new DecompressionStream("gzip"));
  const headers = { "Content-Type": "application/wasm" };
  compiled = await WebAssembly.compileStreaming(new Response(unpacked, { headers }));
  await wasm_bindgen({ module_or_path: compiled });
  const scene = JSON.parse(element("scene").text);
  program = await wasm_bindgen.Program.start(canvas, scene, location.hash.slice(1));
  workKey = program.workKey();
  listen();
  element("notice").hidden = true;
  // In a frame, taking the focus would scroll the page around it.
  if (window === top) canvas.focus();
}

element("reload").onclick = () => location.reload();
element("discard").onclick = () => {
  tryTo(() => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(workKey)));
  location.reload();
};
for (const type of ["error", "unhandledrejection"]) {
  addEventListener(type, (event) => {
    if (!((event.error ?? event.reason) instanceof WebAssembly.RuntimeError)) return;
    host.fail("Fluxline met a fault or ran out of memory. Reload to go on with your work.");
  });
}
canvas.addEventListener("webglcontextlost", () => {
  program?.keepWork();
  host.fail("The browser took its graphics device away.");
});
start().catch((error) => {
  host.fail(`Fluxline needs a recent browser with WebGL2 or WebGPU, and cannot start. (${error})`);
});
