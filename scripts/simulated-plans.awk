# Sums up test.plan_benchmark's CSV as Markdown rows.
BEGIN { FS = "," }
NR > 1 {
    key = $1 SUBSEP $2
    seconds[key, $3] = $4
    if ($3 == "planned" && $5 != "") {
        cases[++count] = key
        predicted[key] = $5
        bound[key] = $6
        share[key] = $7
    } else if ($3 == "best_sides") {
        trees++
        near += seconds[key, "planned"] <= 1.05 * $4
        if (seconds[key, "planned"] / $4 > worst_tree) worst_tree = seconds[key, "planned"] / $4
    } else if ($3 != "planned" && (!(key in rival) || $4 < rival[key])) {
        rival[key] = $4
    }
}
END {
    print "| Matrix | Simulated node | `planned` | Against the best other policy | Against `cpu` | Predicted over simulated | Over the bound | Device memory over L |"
    print "|---|---|---|---|---|---|---|---|"
    for (i = 1; i <= count; i++) {
        key = cases[i]
        split(key, part, SUBSEP)
        own = seconds[key, "planned"]
        printf "| %s | %s | %.3g s | %+.1f%% | %.2f times as fast | %.2f | %.1f | %.2f |\n", part[1], part[2], own,
            100 * (own / rival[key] - 1), seconds[key, "cpu"] / own, predicted[key] / own, own / bound[key], share[key]
    }
    printf "\n%d of %d small trees are within 5%% of the best choice of sides; the worst is %+.1f%%.\n",
        near, trees, 100 * (worst_tree - 1)
    small = seconds["planning 300", "like_h200", "planned"]
    printf "Planning takes %.3g s for 300,000 columns, and %.1f times that for ten times as many.\n",
        small, seconds["planning 3000", "like_h200", "planned"] / small
    small = seconds["memory 300", "like_h200", "planned"]
    printf "At its peak it takes %.3g MB, and %.1f times that for ten times as many.\n",
        small * 1024 / 1e6, seconds["memory 3000", "like_h200", "planned"] / small
}
