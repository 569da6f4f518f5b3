import FoundationEssentials
import HubCore
import Services

/// Answers `hubd trace`, and the page's questions about what the automations have done.
struct TraceReport {
    /// The most earlier spells that the command line shows.
    private static let mostLines = 40

    unowned let engine: Engine

    func register() {
        engine.hub.commandLine.answer(slow: "trace") { try answer($0.operands.first, then: $1) }
        for path in ["/api/automations", "/api/automations/*"] {
            engine.hub.services.provide(
                WebRoute(slow: "GET", path, for: .household) { request, finish in
                    try answer(request.path == path ? nil : request.lastLevel) { finish(WebResponse($0)) }
                })
        }
    }

    private func answer(_ name: String?, then finish: @escaping (Reply) -> Void) throws {
        guard let name else { return engine.outcomes.readLast { finish(list(with: $0)) } }
        let routines = engine.inOrder
        let found = routines.first { [$0.name, $0.id.name, $0.config.node["id"]?.value.text].contains(name) }
        guard let routine = found ?? routines.first(where: { $0.entity.id.name == name.slug }) else {
            let hint = name.nearest(of: routines.map(\.entity.id.name)).map { "Did you mean \($0)?" }
            throw UsageError("No automation or script has that name. \(hint ?? "`hubd trace` lists them.")")
        }
        engine.outcomes.read(of: routine.entity) { finish(report(on: routine, with: $0)) }
    }

    private func list(with stored: [Int: Outcomes.Spell]) -> Reply {
        let now = engine.hub.now
        let listing = Listing(
            engine.inOrder.map { routine in
                let trace = routine.traces.last
                let spell = stored[routine.entity.number]
                return [
                    "name": .string(routine.name), "state": .string(routine.entity.state),
                    "last_fired": JSON((trace.map { now.date(atUptime: $0.start) } ?? spell?.last)?.rfc3339),
                    "result": JSON(trace.map { $0.end ?? "still running" } ?? spell?.result),
                    "waits_for": JSON(routine.awaited?.description),
                ]
            })
        return .ok(["automations": listing.json], display: listing.text(ifEmpty: "There are no automations."))
    }

    private func report(on routine: Routine, with spells: [Outcomes.Spell]) -> Reply {
        let now = engine.hub.now
        let firstTrace: Date = routine.traces.first.map { now.date(atUptime: $0.start) } ?? .distantFuture
        let earlier = spells.filter { $0.first < firstTrace - 1 }.suffix(Self.mostLines).map { spell in
            [LocalTime.text(spell.last), spell.count > 1 ? "\(spell.count) times" : "", spell.cause, spell.result]
        }
        let parts = [Listing.aligned(earlier)] + routine.traces.map { $0.text(now) }
        let shown = parts.filter { !$0.isEmpty }.joined(separator: "\n\n")
        return .ok(
            ["runs": .array(routine.traces.map { $0.json(now) }), "week": .array(spells.map(\.json))],
            display: shown.isEmpty ? "Nothing has set off \(routine.name) in the last week." : shown)
    }
}
