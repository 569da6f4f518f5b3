/// Which of the hub's two connections carries a topic.
///
/// A broker delivers to a client in order, and drops what the client is too slow for. On one connection a flood would
/// hold up or lose a door's commands, its sensors' readings and the end of its pulse. So those go in a lane of their own.
struct Lanes {
    /// The topics of doors and of their devices.
    let urgentTopics: Set<String>
    private var subscribedUrgently: Set<String> = []
    private var newestIdentifier = 0

    init(urgentTopics: Set<String>) { self.urgentTopics = urgentTopics }

    /// What each connection must subscribe to so that the hub's subscription is served. Nothing if it already is.
    mutating func add(_ subscription: Bus.Subscription, in hub: Hub)
        -> (general: [Connection.Subscription], urgent: [Connection.Subscription])
    {
        guard subscription.identifier > newestIdentifier, !hub.topics.isHubsOwn(subscription.filter) else {
            return ([], [])
        }
        newestIdentifier = subscription.identifier
        // Only for commands does it matter that the sender set the retain flag. Phones set it on live positions.
        func entry(_ filter: String) -> Connection.Subscription {
            Connection.Subscription(
                filter: filter, identifier: subscription.identifier,
                keepsRetainFlag: hub.topics.isCommand(filter) || hub.bus.secretTopics.contains(filter))
        }
        let filter = subscription.filter
        let hasWildcard = filter.utf8.contains(where: "+#".utf8.contains)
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
