// Swagger UI offers a body's first type. For generated clients that is often a bare file, which
// has no example, so here the types that can be executed as they stand go first.
function examplesFirst(document) {
  const hasExample = ([, media]) => Boolean(media.example ?? media.examples ?? media.schema?.examples);
  for (const { requestBody } of Object.values(document.paths).flatMap(Object.values)) {
    const types = Object.entries(requestBody?.content ?? {});
    if (requestBody) requestBody.content = Object.fromEntries([...types.filter(hasExample), ...types]);
  }
  return document;
}

const updateJsonSpec = (update) => (document) => update(examplesFirst(document));

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  tryItOutEnabled: true,
  validatorUrl: null, // or Swagger UI would send the document's address to an outside host
  plugins: [() => ({ statePlugins: { spec: { wrapActions: { updateJsonSpec } } } })],
});
