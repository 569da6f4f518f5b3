import FoundationEssentials
import HubCore
import Services

/// `hubd energy` and its routes.
struct EnergyRequests {
    static var commands: [Subcommand] {
        [
            .remote(
                "energy", summary: "Show what the house and each device have used, and what it has cost.",
                options: [
                    .init("--since", "TIME", help: "Such as today, 30d or 2026-01-01. Today if left out."),
                    .init("--until", "TIME", help: "The same. Now if left out."),
                    .init("--by", "PERIOD", help: "hour, day, month or year. What suits the span if left out."),
                    .init("--csv", help: "Write each meter's periods as CSV for a spreadsheet."),
                ]),
            .remote(
                "energy correct", operands: ["ENTITY"], summary: "Put right what a meter has counted in one hour.",
                options: [
                    .init("--hour", "TIME", help: "Such as \"2026-03-02 18:00\"."),
                    .init("--amount", "NUMBER", help: "What was really used, in the unit that `hubd energy` shows."),
                ]),
        ]
    }

    let energy: Energy
    let hub: Context

    func register() {
        hub.commandLine.answer(slow: "energy") { arguments, finish in
            let isCSV = arguments.has("--csv")
            try ask(
                arguments,
                answering: {
                    isCSV ? Reply.ok([:], display: $0.csv.joined(separator: "\n")) : .ok($0.details, display: $0.text)
                }
            ) {
                result in finish(Reply(catching: result.get))
            }
        }
        hub.commandLine.answer(slow: "energy correct", correct)
        for path in ["/api/energy", "/api/energy.csv"] {
            hub.services.provide(
                WebRoute(slow: "GET", path, for: .household) { request, finish in
                    let arguments = try request.arguments(
                        options: ["since", "until", "by"], in: .object(request.query.mapValues(JSON.string)))
                    try ask(
                        arguments,
                        answering: {
                            path.hasSuffix(".csv")
                                ? WebResponse(csv: $0.csv, named: "energy") : WebResponse(.ok($0.details))
                        }
                    ) {
                        switch $0 {
                        case .success(let response): finish(response)
                        case .failure(let refusal): finish(WebResponse(refusal))
                        }
                    }
                })
        }
        hub.services.provide(
            WebRoute(slow: "POST", "/api/energy", for: .master) { request, finish in
                let body = try request.json()
                let arguments = try request.arguments(
                    [body["entity"].string ?? ""], options: ["hour", "amount"], in: body.without("entity"))
                try correct(arguments) { finish(WebResponse($0)) }
            })
    }

    /// `answer` puts the statement into words on the ledger's thread.
    private func ask<Answer: Sendable>(
        _ arguments: Arguments, answering answer: @escaping @Sendable (Statement) -> Answer,
        then finish: @escaping (Result<Answer, Reply>) -> Void
    ) throws {
        let now = hub.now.date
        let time = Format.time(now: now, lookingBack: true)
        let until = try arguments.value("--until", .time(now: now, lookingBack: true, endOfDay: true)) ?? now + 1
        let since = try arguments.value("--since", time) ?? time.parse(LocalTime.text(until - 1, format: "%F"))
        let periods = try Periods(since: since, until: until, by: arguments.value("--by", .word(Periods.lengths)))
        let (survey, settings) = (try meters(), energy.settings)
        guard survey.accounts.count * periods.edges.count <= 500_000 else {
            throw Reply.refused(
                "too_large", "That is over 500,000 figures. Ask for a shorter span, or by longer periods.")
        }
        energy.withLedger { ledger throws(Failure) in
            answer(try Statement(periods, from: ledger, survey: survey, settings: settings))
        } then: {
            finish($0.mapError { .refused("failed", "The energy cannot be read: \($0).") })
        }
    }

    private func meters() throws(Reply) -> Survey {
        guard !energy.isBusy, !hub.clock.awaitsTimeServer else {
            throw .refused(
                "busy", energy.isBusy ? "The ledger is busy. Try again." : "The hub is waiting for its clock to be set."
            )
        }
        return energy.meters()
    }

    private func correct(_ arguments: Arguments, then finish: @escaping (Reply) -> Void) throws {
        let name = arguments.operands[0].lowercased()
        guard let time = try arguments.value("--hour", .time(now: hub.now.date, lookingBack: true)),
            let amount = try arguments.value("--amount", .number(-1e6...1e6))
        else { throw UsageError("Give the hour and the amount.") }
        guard arguments["--hour"]?.contains(":") == true else {
            throw UsageError("Give the time of day too, as in \"2026-03-02 18:00\".")
        }
        guard time <= hub.now.date, time.wholeSeconds > 0 else { throw UsageError("That hour has not begun.") }
        let hour = Hour.containing(time.wholeSeconds)
        let shown = try meters().accounts[name]
        energy.withLedger { ledger throws(Failure) -> Result<String, Reply> in
            guard let meter = ledger.meters[name] else {
                return .failure(.refused("no_such_entity", "The hub has no such meter."))
            }
            let account = shown ?? meter.facts.account
            let most = (Gauge.mostPerHour[account.quantity == .volume ? .volume : .energy] ?? 0) * account.scale
            guard (account.isNet ? -most : 0)...most ~= amount else {
                let range = [account.isNet ? -most : 0, most].map { $0.text(decimals: 0) }
                return .failure(
                    .refused("malformed", "An hour of that meter has \(range[0]) to \(range[1]) \(account.unit)."))
            }
            var before: Int?
            try ledger.change(day: hour / 24, of: meter.id) { day in
                before = exchange(&day.amounts[hour % 24], with: Ledger.millionths(amount / account.scale))
                // The hour keeps its price.
                day.costs[hour % 24] = day.costs[hour % 24].flatMap { cost in
                    before.flatMap {
                        $0 == 0 ? nil : Ledger.millionths(Double(cost) / Double($0) * amount / account.scale)
                    }
                }
            }
            let figures = [Double(before ?? 0) / 1e6 * account.scale, amount].map {
                JSON.number($0.rounded(decimals: 3)).text
            }
            let start = LocalTime.text(Date(timeIntervalSince1970: Double(Hour.start(of: hour))), format: "%F %R")
            return .success(
                "corrected \(account.title) in the hour from \(start), from \(figures[0]) to \(figures[1]) \(account.unit)"
            )
        } then: { result in
            switch result {
            case .success(.success(let deed)):
                hub.journal.record(
                    "setting", "\(arguments.user) \(deed).", by: arguments.user,
                    details: ["via": .string(arguments.via)])
                finish(.accepted("You have \(deed)."))
            case .success(.failure(let refusal)): finish(refusal)
            case .failure(let failure): finish(.refused("failed", "It cannot be corrected: \(failure)."))
            }
        }
    }
}
