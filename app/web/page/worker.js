// The Web Worker. It follows the bindings in one script, is sent the compiled program, and then
// answers one job at a time.
"use strict";

const host = {
  progress: (fraction) => postMessage({ fraction }),
  download(name, bytes) {
    const file = bytes.slice();
    postMessage({ name, file }, [file.buffer]);
  },
};

let server;
onmessage = ({ data }) => {
  try {
    if (data instanceof WebAssembly.Module) {
      wasm_bindgen.initSync({ module: data });
      server = new wasm_bindgen.JobServer();
    } else {
      const reply = server.reply(data);
      postMessage({ reply }, [reply.buffer]);
    }
  } catch (error) {
    postMessage({ failure: error.message ?? String(error) });
  }
};
