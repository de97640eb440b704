#!/usr/bin/env bash
# The report, as text and in a browser.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
command -v gnuplot >/dev/null || { echo "skipped: needs gnuplot" && exit 77; }
trace=$data/bcsstk33.trace

# shellcheck disable=SC2016 # gnuplot would run what is between backquotes
name='</title><script>document.body.remove()</script>`touch ran`'
cp "$trace" '<img src=x>.trace'
ok accsplit import "$data/h200.csv" --profile "$name"
ok accsplit report '<img src=x>.trace' -o page.html
[[ ! -e ran ]] || fail "a name was run"
lacks page.html '<script|<img|<link|url\([^#]|(src|href) *= *["'\''][^#]'
ok accsplit partition "$trace" --format csv
while IFS=, read -r policy seconds _; do
    has page.html "<td>$policy</td><td>$(printf %.4g "$seconds")</td>"
done < <(tail -n +2 out)

cp page.html kept.html
cp a.db kept.db
refuses 1 'cannot run gnuplot.*gnuplot-nox' env PATH="$BUILD/bin" accsplit report -o page.html
refuses 1 'what the report is made from' accsplit report -o ./a.db
refuses 1 'cannot write absent/page.html' accsplit report -o absent/page.html
cmp page.html kept.html
cmp a.db kept.db

# A profile gets the plots that it has samples for, and a pool is not called a GPU.
printf 'kernel,m,n,k,seconds\ncpu_gemm,10,20,30,1e-6\n' | ok accsplit import - --db one.db
ok accsplit report --db one.db
same "$(grep -c '<svg' out)" 2
has out 'has no accelerator'
samples 2 | sed '1s/$/,device_traits/; 2,$s/$/,takes_cpus+shares_memory+lanes=1/' | ok accsplit import - --db pool.db --profile p
ok accsplit report --db pool.db --profile p "$trace" --mode roundtrip
has out '>pool<'
lacks out GPU

if built MATRICES; then
    awk -v x=32 -v y=32 -v z=32 -f "$SOURCE/scripts/grid.awk" >'<img src=x>.mtx'
    ok accsplit report '<img src=x>.mtx' -o plan.html
    has plan.html 'The plan for &#60;img src=x&#62;.mtx'
    has plan.html '>% of the flops<'
    has plan.html '>thread 15<'
    has plan.html '>link in<'
    has plan.html '<td>planned</td><td>[0-9.]+ ms</td>'
    has plan.html 'one Cholesky factorization'

    printf '%%%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 4\n2 1 1\n2 2 4\n' >lower.mtx
    ok accsplit report lower.mtx
    has out 'one LU factorization'
    ok accsplit report lower.mtx --form cholesky
    has out 'one Cholesky factorization'
fi

browser=$(command -v chromium || command -v chromium-browser) || { echo "skipped: needs chromium" && exit 77; }
options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$scratch/browser"
    --allow-file-access-from-files --window-size="1300,900")
((EUID != 0)) || options+=(--no-sandbox)
# The page allows no script, so another page measures what the browser made of it.
cat >probe.html <<'END'
<!DOCTYPE html><pre id="result"></pre><iframe src="page.html" width="1280" height="900"></iframe>
<script>
onload = () => {
  const page = frames[0].document;
  const isDrawn = svg => svg.getBoundingClientRect().height > 200 && svg.getBBox().width > 400 &&
    svg.querySelectorAll("use, polygon").length >= 10;
  const lines = [...page.querySelectorAll("section")].map(
    section => `${section.id} ${[...section.querySelectorAll("svg")].filter(isDrawn).length}`);
  const root = page.documentElement;
  lines.push(`elements ${page.querySelectorAll("script, img").length}`,
             `overflow ${root.scrollWidth - root.clientWidth}`);
  result.textContent = `\n${lines.join(", ")}\n${page.querySelector("h1").textContent}\n`;
};
</script>
END
ok timeout 120 "$browser" "${options[@]}" --dump-dom "file://$scratch/probe.html"
has out '^rates 3, winners 2, trace 2, accuracy 3, elements 0, overflow 0$'
has out '^accsplit profile &lt;/title&gt;&lt;script&gt;document'
