# Turns two CSV files of `accsplit plan --run`, the second with little device memory, into a row.
BEGIN { FS = "," }
FNR == 1 { file++; for (i = 1; i <= NF; i++) column[$i] = i; next }
$column["measured_seconds"] != "" {
    seconds[file, $1] = $column["measured_seconds"]
    if (file == 1 && $1 != "planned" && (rival == "" || seconds[1, $1] < seconds[1, rival])) rival = $1
}
file == 1 && $1 == "planned" {
    predicted = $column["seconds"]
    gflop = $column["gflop"]
    planning = $column["planning_seconds"] / $column["analysis_seconds"]
}
file == 1 && $1 == "bound" { bound = $column["seconds"] }
END {
    own = seconds[1, "planned"]
    printf "| %s | %.3g | %.3g s | %+.1f%% (%s) | %.2f times as fast | %.2f | %.2f | %.2f times as fast | %.1f%% |\n",
        name, gflop, own, 100 * (own / seconds[1, rival] - 1), rival, seconds[1, "cpu"] / own, predicted / own,
        own / bound, seconds[2, "cpu"] / seconds[2, "planned"], 100 * planning
}
