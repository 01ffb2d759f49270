// The data that data.c writes. The page's scripts are joined into one module, in the order of their
// names, so they share a scope, and none may use another's constants while it loads.

/** @typedef {[number, number]} Interval */
/** @typedef {Interval | "too wide"} StatedInterval */
/** @typedef {Node | string | false | undefined} Child */

/**
 * @typedef {object} Index
 * @property {{id: string, config: unknown}[]} runs oldest first
 * @property {{a: number, b: number, related: boolean}[]} pairs indexes of runs, the most related first
 * @property {number} left_out
 * @property {string[]} damaged
 */

/**
 * @typedef {object} Test
 * @property {string} name
 * @property {string} verdict
 * @property {number} samples
 * @property {string} [reason]
 * @property {number} [rate] MGas/s; with it come `workload`, `gas`, `time_ns` and `caches`
 * @property {string} [workload] the name without its gas size
 * @property {number} [gas]
 * @property {number} [time_ns]
 * @property {StatedInterval} [interval]
 * @property {string} [caches] "mixed" if its samples differ
 * @property {number} [unrested] how many samples began while the client was not at rest
 * @property {number} [disturbed] how many samples other work on the host slowed
 * @property {number} [blocks] how many blocks the figure covers, if more than one
 * @property {boolean} [retried]
 * @property {string[]} [full_resets]
 */

/**
 * @typedef {object} RunTable
 * @property {string} strategy
 * @property {string} caches
 * @property {string} status
 * @property {unknown} rewind
 * @property {number} full_resets
 * @property {number} unlisted tests that benchmarkoor never reached, and so never named
 * @property {{ok: number, failed: number, cached: number, not_run: number}} verdicts
 * @property {{median: number, min: number, max: number}} [rate]
 * @property {Test[]} tests failed ones, then the slowest first, then those that did not run
 */

/** @typedef {{name: string, times_ns: number[], resource_totals?: Record<string, number>}} Detail */

/**
 * @typedef {object} Details
 * @property {Detail[]} tests
 * @property {number} reset_ns
 * @property {Record<string, number>} steps_ns
 * @property {Record<string, number>} [resource_totals]
 */

/**
 * @typedef {object} Ratio
 * @property {string} verdict
 * @property {number} [ratio]
 * @property {StatedInterval} [interval]
 * @property {StatedInterval} [corrected]
 */

/** @typedef {Ratio & {name: string, reason?: string, a_rate?: number, b_rate?: number}} Compared */

/**
 * @typedef {object} Pair
 * @property {boolean} paired
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {Ratio & {tests: number}} suite for two chains, of the mean latency
 * @property {Ratio & {percent: number}} [tail] for two chains, of the slowest blocks
 * @property {Compared[]} tests
 * @property {Profile} [profile]
 */

/** @typedef {{run_id: string, timestamp: number, build: string, tests: number, mgas_per_s: number | null}} SeriesRun */

/**
 * @typedef {object} Step
 * @property {string | null} test null for the suite
 * @property {string} run_id
 * @property {string} build
 * @property {string} previous_run_id
 * @property {string} previous_build
 * @property {number} ratio the time after the step over the time before it
 * @property {number} before_mgas_per_s
 * @property {number} after_mgas_per_s
 */

/**
 * @typedef {object} Series
 * @property {number} number
 * @property {string} title
 * @property {string[]} differences
 * @property {SeriesRun[]} runs in order, with those that the page leaves out
 * @property {Step[]} changes the suite's first, and of each kind the latest first
 */

/**
 * @typedef {object} Blocks
 * @property {Index} index
 * @property {{label?: string, series: Series[]}} history
 * @property {RunTable} table
 * @property {Details} details
 * @property {object} logs
 * @property {Pair} pair
 * @property {{first_runs: number[]}} suites for each run, the number of its suite's `clients` block
 * @property {Clients} clients
 */
