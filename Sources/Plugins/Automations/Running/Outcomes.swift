import FoundationEssentials
import HubCore

/// How each automation and script has fared in the last week, also before a restart.
///
/// A hall's automation is set off hundreds of times a day, so like outcomes within one hour count as one spell. Each
/// hour is one stored text for all routines, since a row for each would wear out an SD card.
final class Outcomes {
    struct Spell {
        let first: Date
        /// The time, the cause and the result of the latest outcome.
        var last: Date
        var cause: String
        var result: String
        var count = 1

        /// The result without the reading at which a condition failed.
        fileprivate var kind: Substring {
            result[..<(result.firstRange(of: Outcomes.reading)?.lowerBound ?? result.endIndex)]
        }

        var json: JSON {
            [
                "first": .string(first.rfc3339), "last": .string(last.rfc3339), "count": JSON(count),
                "cause": .string(cause), "result": .string(result),
            ]
        }
    }

    /// What stands between a condition's wish and the reading that it found.
    static let reading = "; it was "

    private static let hoursKept = 7 * 24
    private static let mostSpellsInAnHour = 8
    /// A power cut loses the outcomes of this long at most.
    private static let longestUnsaved = 300

    private let hub: Context
    private let timer: HubTimer
    /// The hour that `spells` are of, counted from 1970, with its stored text.
    private var open: (hour: Int, text: Stored<String?>)?
    /// The spells of that hour, by the permanent number of each routine's entity.
    private var spells: [Int: [Spell]] = [:]
    private var isUnsaved = false
    /// The last spell of each routine as the store had it when it was first asked for.
    private var lastStored: [Int: Spell]?

    init(hub: Context) {
        self.hub = hub
        timer = hub.timer()
        hub.onStop { [self] in save() }
    }

    func note(_ result: String, of entity: Entity, cause: String, startedAt start: Date) {
        let second = hub.now.date.wholeSeconds
        if open?.hour != second / 3600 { begin(hour: second / 3600) }
        if !exchange(&isUnsaved, with: true) {
            timer.start(after: .seconds(min(Self.longestUnsaved, 3600 - second % 3600))) { [self] in save() }
        }
        Self.add(
            Spell(first: start, last: start, cause: cause, result: result), to: &spells[entity.number, default: []])
    }

    /// Hands over the spells of one routine, oldest first.
    func read(of entity: Entity, then finish: @escaping ([Spell]) -> Void) {
        var found: [Spell] = []
        let start = "\(entity.number) "
        forEachStoredHour { lines in
            found += lines.filter { $0.utf8.starts(with: start.utf8) }.compactMap { Self.read($0)?.spell }
        } then: { [self] in
            finish((found + spells[entity.number, default: []]).sorted(by: \.last))
        }
    }

    /// Hands over the last spell of each routine that may have no trace in memory.
    func readLast(then finish: @escaping ([Int: Spell]) -> Void) {
        if let lastStored { return finish(lastStored) }
        var lines: [Substring: Substring] = [:]
        forEachStoredHour { stored in
            for line in stored { lines[line.prefix { $0 != " " }] = line }
        } then: { [self] in
            var last = Dictionary(lines.values.compactMap(Self.read)) { $1 }
            last.merge(spells.compactMapValues { $0.max { $0.last < $1.last } }) { $1 }
            lastStored = last
            finish(last)
        }
    }

    private static func add(_ new: Spell, to spells: inout [Spell]) {
        let like =
            spells.lastIndex { $0.result == new.result } ?? spells.lastIndex { [kind = new.kind] in $0.kind == kind }
        guard let like else {
            if spells.count == mostSpellsInAnHour { spells.remove(at: mostSpellsInAnHour / 2) }
            return spells.append(new)
        }
        spells[like].count += 1
        spells[like].last = new.last
        spells[like].cause = new.cause
        spells[like].result = new.result
    }

    // MARK: The store

    private func text(of hour: Int) -> Stored<String?> { hub.stored("outcomes.\(hour % Self.hoursKept)", default: nil) }

    /// The first line of a stored text is its hour, since the same place has held the hour of the week before.
    private static func lines(in text: Stored<String?>, of hour: Int) -> ArraySlice<Substring> {
        let lines = text.value?.utf8.split(separator: UInt8(ascii: "\n")).map(Substring.init) ?? []
        return lines.first == "\(hour)" ? lines.dropFirst() : []
    }

    private func forEachStoredHour(
        _ handle: @escaping (ArraySlice<Substring>) -> Void, then finish: @escaping () -> Void
    ) {
        let now = hub.now.date.wholeSeconds / 3600
        hub.longWork.forEach(
            of: Array(now - Self.hoursKept + 1...now), about: "the automations' outcomes",
            { [self] hour in if hour != open?.hour { handle(Self.lines(in: text(of: hour), of: hour)) } }, then: finish)
    }

    private func begin(hour: Int) {
        save()
        let stored = text(of: hour)
        open = (hour, stored)
        spells = [:]
        for (number, spell) in Self.lines(in: stored, of: hour).compactMap(Self.read) {
            spells[number, default: []].append(spell)
        }
    }

    private func save() {
        guard exchange(&isUnsaved, with: false), let open else { return }
        let lines = spells.sorted(by: \.key).flatMap { number, spells in
            spells.sorted(by: \.last).map { spell in
                let times = [spell.first, spell.last].map { JSON($0.wholeSeconds) }
                let words = [spell.cause, spell.result].map { JSON.string(Self.blurred($0).abridged(to: 400)) }
                return "\(number) \(JSON.array(times + [JSON(spell.count)] + words).text)"
            }
        }
        open.text.value = (["\(open.hour)"] + lines).joined(separator: "\n")
    }

    /// Keeps two decimals of each number, since a sensor's state may be a position, which is kept off the disk.
    private static func blurred(_ text: String) -> String {
        var decimals: Int?
        var followsDigit = false
        return text.filter { character in
            decimals = character == "." && followsDigit ? 0 : character.isNumber ? decimals.map { $0 + 1 } : nil
            followsDigit = character.isNumber
            return decimals ?? 0 <= 2
        }
    }

    private static func read(_ line: Substring) -> (number: Int, spell: Spell)? {
        let digits = line.prefix { $0 != " " }
        guard let number = Int(digits), let parts = try? JSON(parsing: Array(line.utf8.dropFirst(digits.count))).array,
            parts.count == 5, let first = parts[0].number, let last = parts[1].number,
            let count = parts[2].number.flatMap({ Int(exactly: $0) })
        else { return nil }
        let spell = Spell(
            first: Date(timeIntervalSince1970: first), last: Date(timeIntervalSince1970: last),
            cause: parts[3].string ?? "", result: parts[4].string ?? "", count: count)
        return (number, spell)
    }
}
