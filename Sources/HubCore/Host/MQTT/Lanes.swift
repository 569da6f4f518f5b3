/// Which of the hub's two connections carries a topic.
///
/// A broker delivers to a client in order, and drops what the client is too slow for. On one connection a flood would
/// hold up or lose what safety depends on, such as the end of a pulse. So such topics go in a lane of their own.
struct Lanes {
    let urgentTopics: Set<String>
    private var subscribedUrgently: Set<String> = []
    private var newestIdentifier = 0

    init(urgentTopics: Set<String>) { self.urgentTopics = urgentTopics }

    /// Returns what each connection must subscribe to for the hub's filter, or nothing if the filter is already served.
    mutating func add(_ wanted: Bus.Filter, in hub: Hub)
        -> (general: [Connection.Subscription], urgent: [Connection.Subscription])
    {
        guard wanted.identifier > newestIdentifier, !hub.topics.isHubsOwn(wanted.text) else {
            return ([], [])
        }
        newestIdentifier = wanted.identifier
        // The sender's retain flag matters only on commands, which are refused with it. Many devices set it on live
        // reports too.
        func entry(_ filter: String) -> Connection.Subscription {
            Connection.Subscription(
                filter: filter, identifier: wanted.identifier,
                keepsRetainFlag: hub.claims.carriesCommands(topic: filter))
        }
        let filter = wanted.text
        let hasWildcard = filter.hasWildcard
        let urgent =
            hasWildcard
            ? urgentTopics.filter { Topics.filter(filter, matches: $0) }.sorted()
            : [filter].filter(urgentTopics.contains)
        return (
            hasWildcard || urgent.isEmpty ? [entry(filter)] : [],
            urgent.filter { subscribedUrgently.insert($0).inserted }.map(entry)
        )
    }
}
