import HubCore

/// What became of each thing in an import.
struct ImportReport {
    let path: String
    let pieces: [Piece]
    let leftOut: [(what: String, reason: String)]
    let advice: [String]

    private var automations: [Piece] { pieces.filter { $0.key == "automations" } }
    private var scripts: [Piece] { pieces.filter { $0.key == "script" } }

    private var others: [(what: String, reason: String)] {
        var seen: Set<String> = []
        let all =
            pieces.filter { !$0.isRoutine }.compactMap { piece in piece.missing.map { (piece.label, $0) } } + leftOut
        return all.filter { seen.insert("\($0) \($1)").inserted }
    }

    var json: JSON {
        func rows(_ routines: [Piece]) -> JSON {
            .array(
                routines.map {
                    [
                        "id": .string($0.label), "source": .string($0.node.location),
                        "status": .string(Self.status($0)), "missing": JSON($0.missing ?? $0.awaited),
                    ]
                })
        }
        return [
            "ok": true, "config": .string(path), "automations": rows(automations), "scripts": rows(scripts),
            "left_out": .array(others.map { ["what": .string($0), "reason": .string($1)] }),
            "advice": .array(advice.map(JSON.string)),
        ]
    }

    var text: String {
        func table(_ heading: String, _ rows: [[String]]) -> String? {
            rows.isEmpty
                ? nil : "\(heading)\n" + Listing.aligned(rows.map { ["  \($0[0].abridged(to: 60))"] + $0.dropFirst() })
        }
        func routines(_ status: String) -> [Piece] { (automations + scripts).filter { Self.status($0) == status } }
        let counts = ["runs", "waits", "off"].map { status in automations.count { Self.status($0) == status } }
        let parts: [String?] = [
            table("These will run:", routines("runs").map { [$0.label] }),
            table(
                "These will run once discovery brings their entities, such as:",
                routines("waits").map { [$0.label, $0.awaited ?? ""] }),
            table(
                "These are written out but switched off. Mend the cause, and remove their key `disabled`:",
                routines("off").map { [$0.label, $0.missing ?? ""] }),
            table("Left out:", others.map { [$0, $1] }),
            ([
                "Wrote \(path). Of \(automations.count) automations, \(counts[0]) will run, \(counts[1]) wait for devices, and \(counts[2]) are switched off."
            ] + advice).joined(separator: "\n"),
            "Switch these automations off in Home Assistant before you start the hub, or each will run twice.",
        ]
        return parts.compactMap(\.self).joined(separator: "\n\n")
    }

    private static func status(_ piece: Piece) -> String {
        piece.missing != nil ? "off" : piece.awaited != nil ? "waits" : "runs"
    }
}
