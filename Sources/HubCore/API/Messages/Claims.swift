/// The topics that belong to a plugin's devices. Automations, hand-written entities and the hub's replies keep off them.
///
///     hub.claims.claim(topic: "gate/relay")
///     hub.claims.prioritize(topic: "gate/relay")
///
/// Claim in `init`. Ask in ``Context/onceAllDeclared(_:)`` or later, when every plugin has had its say.
public final class Claims {
    private(set) var claimedTopics: Set<String> = []
    private(set) var urgentTopics: Set<String> = []
    /// The topic prefixes below which everything is secret. Each ends in a slash.
    private(set) var secretRoots: [String] = []
    var secretTopics: Set<String> = []
    /// The topics whose messages may be larger than others.
    let largeTopics = LargeTopics()
    private(set) var entrancesByTopic: [String: EntityID] = [:]
    private var transientTopics: Set<String> = []
    private var privateFilters: Set<String> = []
    private var relaysByTopic: [String: String] = [:]
    private var devices: [(owner: String, isReachedBy: (_ topic: String, _ payload: String?) -> Bool)] = []
    private let topics: Topics

    init(_ topics: Topics) { self.topics = topics }

    /// Marks one topic as a device's.
    public func claim(topic: String) { claimedTopics.insert(topic) }

    /// Claims all the ways in which the device of a section takes orders. Without a payload, `test` judges the topic alone.
    public func claimDevice(of section: Config, reachedBy test: @escaping (_ topic: String, _ payload: String?) -> Bool)
    {
        guard devices.count < Limit.claimedDevices else {
            return section.fault(
                nil, "there are over \(Limit.claimedDevices) relays behind the broker", fix: "Use a second hub")
        }
        devices.append((section.path, test))
    }

    /// Marks the topic on which the relay of a section takes orders, so that discovery does not show that relay again.
    public func claimOrders(on topic: String, for section: Config) { relaysByTopic[topic] = section.path }

    /// Marks a topic on which a lock or an alarm takes orders, so that a template entity must declare it to publish there.
    public func noteOrders(on topic: String, to entrance: EntityID) { entrancesByTopic[topic] = entrance }

    /// The path of the section whose relay takes orders on this very topic.
    public func relay(takingOrdersOn topic: String) -> String? { relaysByTopic[topic] }

    /// Moves a topic to the hub's second connection, where no flood holds it up. Keep it for what safety depends on.
    public func prioritize(topic: String) { urgentTopics.insert(topic) }

    /// Keeps all that comes below `root` from wide filters such as `#`, and all that plugins say there from the broker.
    public func keepSecret(below root: String) {
        if !secretRoots.contains(root + "/") { secretRoots.append(root + "/") }
    }

    /// Marks topics that tell where someone is. No discovered device reads or writes them.
    public func keepPrivate(matching filter: String) { privateFilters.insert(filter) }

    /// Keeps what is retained on a topic from outliving the private broker, as an order to a lock or a code must not.
    public func keepOffDisk(topic: String) { transientTopics.insert(topic) }

    /// Whether what is said on the topic is for the hub and its owner alone.
    public func isPrivate(topic: String) -> Bool {
        topics.isUnderPrefix(topic) || isSecret(topic) || privateFilters.contains { Topics.filter($0, matches: topic) }
    }

    /// Stricter than ``isReserved(topic:)``, for a topic that a stranger has chosen: also what is private, what safety
    /// depends on, and all below a claimed topic.
    public func isOffLimitsToStrangers(topic: String) -> Bool {
        isReserved(topic: topic) || isPrivate(topic: topic) || urgentTopics.contains(topic)
            || topic.topicAncestors.contains(where: claimedTopics.contains)
    }

    /// The path of the section, other than `asker`, whose device this message could switch.
    public func device(reachedBy topic: String, payload: String? = nil, otherThan asker: Config? = nil) -> String? {
        devices.first { $0.owner != asker?.path && $0.isReachedBy(topic, payload) }?.owner
    }

    /// Whether only its owner may publish on the topic, since that would get round the owner's rules.
    public func isReserved(topic: String) -> Bool { topics.isUnderPrefix(topic) || isClaimed(topic) }

    /// Whether the topic carries commands or secrets.
    public func carriesCommands(topic: String) -> Bool { topics.isCommand(topic) || isSecret(topic) }

    func isClaimed(_ topic: String) -> Bool {
        claimedTopics.contains(topic) || isSecret(topic) || device(reachedBy: topic) != nil
    }

    /// Whether the private broker may still have a retained message on the topic after its restart. A door may have
    /// moved meanwhile, a relay must get no old order, and a position stays off the disk.
    func mayOutliveBroker(_ topic: String) -> Bool {
        !isPrivate(topic: topic) && !isClaimed(topic) && !transientTopics.contains(topic)
    }

    func isSecret(_ topic: String) -> Bool {
        secretRoots.contains { topic.begins(with: $0) } || secretTopics.contains(topic)
    }

    /// Whether messages on the topic are kept from the broker. Commands are, since a recording of the broker would
    /// otherwise replay them as a stranger's.
    func staysInside(_ topic: String) -> Bool { topic.begins(with: Topics.local) || carriesCommands(topic: topic) }
}
