/// The events of the house, as `hubd log` shows them.
///
///     hub.journal.onEvent { type, event in
///         if type == "left_open" { hub.log("Heard: \(event["reason"].string ?? "")") }
///     }
public struct Journal {
    /// The first line of ``csv(of:)``.
    public static let csvHeading = JournalLine.csvHeading

    let hub: Context

    /// Like ``Entity/record(_:_:by:details:)``, for an event about another's entity or about none.
    public func record(
        _ type: String, _ reason: String, about entity: EntityID? = nil, by actor: String?,
        details: [String: JSON] = [:]
    ) {
        hub.runtime.record(type, reason, entity: entity, by: actor, details: details)
    }

    /// Calls `handler` with each new event.
    public func onEvent(_ handler: @escaping (_ type: String, _ event: [String: JSON]) -> Void) {
        hub.subscribe(hub.topics.event("+")) { message in
            if let members = try message.json().object { handler(message.topic.topicLevels.last ?? "", members) }
        }
    }

    /// Reads up to 500 `entries`. Until `complete` is true, ask again with `after` set to `next`.
    ///
    /// The keys of `query` are `after` and the filters of `hubd log`, without their dashes. With `entities` it reads
    /// only the entries about those.
    public func page(
        matching query: [String: String], about entities: [EntityID]? = nil, then finish: @escaping (Reply) -> Void
    ) {
        let filters: [JournalFilter] = hub.runtime.extensions()
        let known = ["since", "until", "last", "type"] + filters.map(\.name) + ["by", "csv", "after"]
        guard query.keys.allSatisfy(known.contains) else {
            return finish(.refused("malformed", "This takes only \(known.joined(separator: ", "))."))
        }
        let options = Dictionary(uniqueKeysWithValues: query.map { ($0 == "after" ? $0 : "--\($0)", [$1]) })
        do {
            try JournalReader(Arguments(options: options, by: "", via: ""), about: entities, in: hub.runtime)
                .read(with: hub.longWork, then: finish)
        } catch { finish(Reply(thrown: error)) }
    }

    /// An entry as a line of CSV, in which nothing can run as a formula.
    public static func csv(of entry: JSON) -> String { JournalLine(entry: entry).csv }
}

/// A further filter of `hubd log`. `--NAME X` shows the events of the entity `DOMAIN.X`, and those whose `NAME` is `X`.
public struct JournalFilter: Extension {
    let name: String
    let domain: EntityID.Domain
    let summary: String

    public init(_ name: String, domain: EntityID.Domain, summary: String) {
        self.name = name
        self.domain = domain
        self.summary = summary
    }
}
