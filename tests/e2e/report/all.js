// usage: all.js chrome|firefox PROGRAM
// Runs this folder's tests in one browser. report.bats starts it in a scratch directory.
const fs = require("node:fs");

for (const file of fs.readdirSync(__dirname)) {
    if (file.endsWith(`${process.env.PAGE_TESTS ?? ""}.test.js`)) require(`./${file}`);
}
