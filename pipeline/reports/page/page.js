// Unpack plotly.js, then draw each chart from the JSON that follows it.
const packed = Uint8Array.from(atob(document.getElementById("plotly").text), (c) => c.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const library = document.createElement("script");
library.text = await new Response(unpacked).text();
document.head.append(library);

const config = { responsive: true, displayModeBar: false, showTips: false };
for (const chart of document.querySelectorAll(".chart")) {
  await Plotly.newPlot(chart, { ...JSON.parse(chart.nextElementSibling.text), config });
}
document.body.classList.add("drawn");
