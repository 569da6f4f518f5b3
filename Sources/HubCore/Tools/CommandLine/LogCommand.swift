extension Subcommand {
    static func log(filters: [JournalFilter]) -> Subcommand {
        Subcommand(
            "log", summary: "Show the journal: who did what, when and how, and why the hub did or did not act.",
            options: [
                Option("--since", "TIME", help: "Such as 2h, 3d, today, yesterday or \"2026-03-02 18:00\"."),
                Option("--until", "TIME", help: "The same."),
                Option("--last", "N", help: "Only the newest N. Without --since or --csv it is 50."),
                Option("--type", "TYPE", repeats: true, help: "Only events of this type, which is the second column."),
            ] + filters.map { Option("--\($0.name)", $0.name.uppercased(), help: $0.summary) } + [
                Option("--by", "NAME", help: "Only what was done under this name."),
                Option("--follow", help: "Go on printing new entries."),
                Option("--csv", help: "Write CSV for a spreadsheet."),
                Option("--json", help: "Write one JSON object a line."),
                .config,
            ]
        ) { call in
            var arguments = call.arguments
            let wantsCSV = arguments.has("--csv")
            let wantsJSON = arguments.has("--json")
            if wantsCSV, wantsJSON { throw UsageError("Choose --csv or --json.") }
            let folder = try call.dataFolder()
            // The first page comes at once even when following, so that a mistake or an empty journal shows.
            let follow = arguments.values.removeValue(forKey: "--follow")
            var count = 0
            var types = [String]()
            try call.reportingRefusals {
                while true {
                    let page = try askHub(in: folder, arguments).reply
                    if wantsCSV, !arguments.has("after") { Console.say(JournalLine.csvHeading) }
                    let lines = (page["entries"].array ?? []).map(JournalLine.init)
                    for line in lines { Console.say(wantsCSV ? line.csv : wantsJSON ? line.entry.text : line.text) }
                    count += lines.count
                    types = page["types"].array?.compactMap(\.string) ?? []
                    if page["complete"] == true, follow == nil { break }
                    arguments = arguments.continuing(after: page)
                    arguments.values["--follow"] = follow
                }
            }
            if count == 0 {
                Console.warn(
                    "The journal has nothing that matches.\(types.isEmpty ? "" : " Its types are \(types.joined(separator: ", ")).")"
                )
            }
        }
    }
}
