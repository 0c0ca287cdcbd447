// Prints what is wrong with the JSON on standard input: an AsyncAPI document, or a list of KEDA's ScaledObjects.
import { readFileSync } from "node:fs";

const text = readFileSync(0, "utf8");

if (process.argv[1] === "asyncapi") {
  const { Parser } = await import("@asyncapi/parser");
  for (const { severity, code, message, path } of await new Parser().validate(text)) {
    if (severity <= 1) console.log(code, message, path.join("/"));
  }
} else {
  const { ScaledObject } = await import("@kubernetes-models/keda/keda.sh/v1alpha1");
  for (const object of JSON.parse(text)) {
    try {
      new ScaledObject(object).validate();
    } catch (error) {
      console.log(error.message);
    }
  }
}
