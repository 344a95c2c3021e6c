// Every screen, in the order of the job. A screen's `tool` gives its address and its task.

import { html } from "../core/html.js";
import { Tool } from "../parts/tool.js";
import { boreholes } from "./boreholes.js";
import { design, plan } from "./design.js";
import { groutability } from "./groutability.js";
import { Models } from "./models.js";
import { review } from "./review.js";
import { sheet } from "./sheet.js";
import { Specification, specification } from "./specification.js";
import { Start } from "./start.js";
import { strength } from "./strength.js";
import { Train, trainGrouting, trainStrength } from "./train.js";

const screen = (tool, link, title, about, View = Tool) => ({ tool, link, title, about, View });

export const JOBS = [
  {
    heading: "Cut-off wall",
    task: "strength",
    screens: [
      screen(
        specification,
        "Specification",
        "The specification",
        "Give the contract's limits and rule once.",
        () => html`<${Specification} screenNamed=${screenNamed} />`,
      ),
      screen(plan, "Plan trials", "Plan the trial mixes", "Get a sheet of mixes worth batching."),
      screen(
        trainStrength,
        "Train",
        "Train on the results",
        "Learn this site's materials from their results.",
        Train,
      ),
      screen(
        design,
        "Design a mix",
        "Design a mix for the specification",
        "Meet every limit at once, at the least cost.",
      ),
      screen(
        strength,
        "Predict one mix",
        "How will this mix turn out?",
        "See its interval, and its curve against age.",
      ),
      screen(
        sheet,
        "Predict a sheet",
        "Forecast a sheet of pours",
        "Forecast many pours, with their early breaks.",
      ),
      screen(
        review,
        "Accept production",
        "Accept the production",
        "Check the results, and print the report. This needs no training.",
      ),
    ],
  },
  {
    heading: "Grouting",
    task: "groutability",
    screens: [
      screen(
        groutability,
        "Predict one soil",
        "Will this grout permeate this soil?",
        "Get a verdict, and the reason for it.",
      ),
      screen(
        boreholes,
        "Boreholes and sheets",
        "Which samples take which cement?",
        "See each cement against depth.",
      ),
      screen(
        trainGrouting,
        "Train on injections",
        "Train on injection trials",
        "Learn this ground from its trials.",
        Train,
      ),
    ],
  },
];

export const START = screen(
  { name: "start" },
  "Start",
  "Cut-off walls and grouting",
  "",
  () => html`<${Start} jobs=${JOBS} />`,
);
export const MODELS = screen({ name: "models" }, "Models", "Stored models", "", Models);

export function screenNamed(name) {
  return (
    [MODELS, ...JOBS.flatMap(({ screens }) => screens)].find(({ tool }) => tool.name === name) ??
    START
  );
}
