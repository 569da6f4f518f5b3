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
                        "status": .string(Self.status($0)),
                        "missing": JSON($0.missing ?? $0.shortfalls.first?.reason ?? $0.awaited),
                    ]
                })
        }
        return [
            "ok": true, "config": .string(path), "automations": rows(automations), "scripts": rows(scripts),
            "changes": .array(
                changes(among: automations + scripts, for: \.obstacles).map {
                    ["change": .string($0.change), "turns_on": .number(Double($0.alone))]
                }),
            "left_out": .array(others.map { ["what": .string($0), "reason": .string($1)] }),
            "advice": .array(advice.map(JSON.string)),
        ]
    }

    var text: String {
        func routines(_ status: String) -> [Piece] { (automations + scripts).filter { Self.status($0) == status } }
        let counts = ["runs", "waits", "partly", "off"].map { status in automations.count { Self.status($0) == status }
        }
        let totals =
            "Wrote \(path). Of \(automations.count) automations, \(counts[0]) will run, \(counts[1]) wait for their devices, \(counts[2]) run in part, and \(counts[3]) are switched off."
        let parts: [String?] = [
            ([totals, "Switch them off in Home Assistant before you start the hub, or each will run twice."] + advice)
                .joined(separator: "\n"),
            grouped(
                "Switched off. After the change, remove their key `disabled`.", routines("off"), for: \.obstacles,
                verb: "turn on"),
            grouped("On, but doing less than they did.", routines("partly"), for: \.shortfalls, verb: "complete"),
            Self.table("Left out:", others.map { [$0, $1] }),
            Self.table(
                "These will run once their gateways have announced entities such as:",
                routines("waits").map { [$0.label, $0.awaited ?? ""] }),
            Self.table("These will run:", routines("runs").map { [$0.label] }),
        ]
        return parts.compactMap(\.self).joined(separator: "\n\n")
    }

    /// The changes that the pieces need, the most useful first. `alone` counts the pieces that need no other. Each piece
    /// is listed once, under the most useful of its changes.
    private func changes(among pieces: [Piece], for causes: KeyPath<Piece, [Obstacle]>) -> [(
        change: String, alone: Int, rows: [[String]]
    )] {
        var counts: [String: (alone: Int, all: Int)] = [:]
        for needed in pieces.map({ Set($0[keyPath: causes].map(\.change)) }) {
            for change in needed {
                counts[change, default: (0, 0)].all += 1
                counts[change]?.alone += needed.count == 1 ? 1 : 0
            }
        }
        let ranked = counts.sorted { ($1.value.alone, $1.value.all, $0.key) < ($0.value.alone, $0.value.all, $1.key) }
        let ranks = Dictionary(uniqueKeysWithValues: zip(ranked.map(\.key), 0...))
        var rows: [String: [[String]]] = [:]
        for piece in pieces {
            let sorted = piece[keyPath: causes].sorted { ranks[$0.change] ?? 0 }
            guard let first = sorted.first else { continue }
            let further = sorted.first { $0.change != first.change }.map { "; and \($0.reason)" } ?? ""
            rows[first.change, default: []].append([piece.label, first.reason + further])
        }
        return ranked.compactMap { change, count in rows[change].map { (change, count.alone, $0) } }
    }

    private func grouped(_ heading: String, _ pieces: [Piece], for causes: KeyPath<Piece, [Obstacle]>, verb: String)
        -> String?
    {
        let groups = changes(among: pieces, for: causes).compactMap { change, alone, rows in
            Self.table(
                alone > 0
                    ? "One change would \(verb) \(alone): \(change)."
                    : "These need several changes, among them: \(change).", rows)
        }
        return groups.isEmpty ? nil : ([heading] + groups).joined(separator: "\n\n")
    }

    private static func table(_ heading: String, _ rows: [[String]]) -> String? {
        rows.isEmpty
            ? nil
            : "\(heading.printable)\n" + Listing.aligned(rows.map { ["  \($0[0].abridged(to: 60))"] + $0.dropFirst() })
    }

    private static func status(_ piece: Piece) -> String {
        piece.missing != nil ? "off" : !piece.shortfalls.isEmpty ? "partly" : piece.awaited != nil ? "waits" : "runs"
    }
}
