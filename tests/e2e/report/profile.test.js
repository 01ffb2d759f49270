const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { bench, click, mainText, pageTest, show, texts } = require("./browser.js");
const { measured, writeRun } = require("./runs.js");

const HOSTILE = "<img src=x onerror=alert(1)>";

function makeReport() {
    const sides = [
        [100, "main;run 9000\nmain;gone 1000\n"],
        [120, `main;run 9000\nmain;run;${HOSTILE} 3000\n`],
    ];
    sides.forEach(([ms, stacks], i) => {
        const dir = writeRun("profiled", { start: i + 1, tests: [["t", measured(ms, 8, 0)]] });
        fs.mkdirSync(path.join(dir, "profiles"), { recursive: true });
        fs.writeFileSync(path.join(dir, "profiles", "t.folded"), stacks);
    });
    bench("report", "profiled", "--out", "profiled.html");
    return "profiled.html";
}

pageTest("a flame graph shows where the time went, and zooms", makeReport, async (page) => {
    const widthOf = (name) =>
        page.$$eval(
            ".flame button",
            (boxes, wanted) => {
                const box = boxes.find((b) => b.textContent === wanted);
                return [box.className, Math.round((100 * box.offsetWidth) / boxes[0].offsetWidth)];
            },
            name,
        );
    await show("Compare");
    assert.match(await mainText(), /0 ns in A, 30\.0 ms in B \(\+30\.0 ms\)/);
    assert.deepEqual(await texts(".flame button"), ["all", "t", "main", "run", HOSTILE]);
    assert.deepEqual(await widthOf(HOSTILE), ["grew", 25]);
    await click(".flame button", HOSTILE);
    assert.deepEqual(await widthOf(HOSTILE), ["grew", 100]);
    await page.select("#flame-side", "a_ns");
    assert.deepEqual(await widthOf("gone"), ["shrank", 10]);
});
