# Turns the CSV of `accsplit replay` into one row of the regret table. `run` names the row.
BEGIN { FS = "," }
NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
{
    seconds = $column["seconds"]
    if ($1 == "tuned") {
        tuned = seconds
        regret = $column["regret"]
        low = $column["regret_low"]
        high = $column["regret_high"]
        noise = $column["noise_floor"]
        sampling = $column["sampling_error"]
        error = $column["predicted_seconds"] / seconds - 1
    } else if ($1 != "oracle" && (rival == "" || seconds < best)) {
        best = seconds
        rival = $1
    }
}
END {
    if (tuned == "") exit 1
    behind = tuned / best - 1
    if (regret > 0.01 && low > 0) missed = missed ", regret"
    if (behind > noise && low > 0) missed = missed ", rival"
    if (error > 0.1 || error < -0.1) missed = missed ", prediction"
    verdict = missed == "" ? "met" : "**missed:** " substr(missed, 3)
    if (noise > 0.05) verdict = "inconclusive"
    printf "| %s | %.1f%% (%.1f to %.1f) | %.1f%% | %+.1f%% (%s) | %+.1f%% | %.1f%% | %s |\n", run, 100 * regret,
        100 * low, 100 * high, 100 * noise, 100 * behind, rival, 100 * error, 100 * sampling, verdict
}
