import { options, render } from "preact";
import { App } from "./pages/app";

// Effects start the page's requests, and one often leads to the next. By default each would first
// wait for a paint.
options.requestAnimationFrame = (runEffects) => setTimeout(runEffects);

render(<App />, document.getElementById("app") ?? document.body);
