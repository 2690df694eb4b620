// Replaces MkDocs' search, whose worker and request for the index a browser refuses on a page opened as a file.
// The build puts lunr and `searchIndex` before this script.
const box = document.getElementById("mkdocs-search-query");
if (box) {
  // The index lists each page whole as well as by section, and the copied job files would crowd out the manual.
  const sections = searchIndex.docs.filter(({ location }) => /^(?!repository\/).*#/.test(location));
  const index = lunr(function () {
    this.field("title", { boost: 10 });
    this.field("text");
    sections.forEach((section, id) => this.add({ ...section, id }));
  });
  const show = () => {
    const hits = index.query((query) => query.term(lunr.tokenizer(box.value))).slice(0, 30);
    const articles = hits.map(({ ref }) => {
      const { location, title, text } = sections[ref];
      const article = document.createElement("article");
      article.innerHTML = "<h3><a></a></h3><p></p>";
      Object.assign(article.querySelector("a"), { href: location, textContent: title });
      article.querySelector("p").textContent = text.slice(0, 200);
      return article;
    });
    document.getElementById("mkdocs-search-results").replaceChildren(...(hits.length ? articles : ["No results."]));
  };
  box.value = new URLSearchParams(window.location.search).get("q") ?? "";
  box.addEventListener("input", show);
  show();
}
