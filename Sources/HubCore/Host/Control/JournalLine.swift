import FoundationEssentials

/// An entry of the journal, for a terminal or a spreadsheet.
struct JournalLine {
    static let csvHeading = "time,type,entity,what,by,via,reason"

    let entry: JSON

    /// The entry's local time. An entry has `at` if the hub only learnt of the event later, and `at` then counts.
    private var time: String {
        (entry["at"].string ?? entry["time"].string).flatMap(Date.init(rfc3339:)).map { LocalTime.text($0) } ?? ""
    }

    var text: String {
        let type = entry["type"].string ?? ""
        let gap = String(repeating: " ", count: max(0, 12 - type.count))
        return "\(time)  \(type)\(gap)  \(entry["reason"].string ?? "")".printable
    }

    var csv: String {
        let what = ["action", "decision", "problem"].lazy.compactMap { entry[$0].string }.first
        let fields =
            [time, entry["type"].string, entry["entity"].string, what]
            + ["by", "via", "reason"].map { entry[$0].string }
        return fields.map { $0 ?? "" }.csvLine
    }
}
