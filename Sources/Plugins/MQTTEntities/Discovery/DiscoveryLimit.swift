/// What announcements can cost the hub. docs/discovery.md lists these.
enum DiscoveryLimit {
    static let entities = 20_000
    /// The most components, counting entities, triggers, and those that are disabled or left out.
    static let components = 30_000
    static let storedBytes = 32 * 1024 * 1024
    /// The most bytes that the components of one device take from it, counted once for each component.
    static let sharedBytes = 512 * 1024
    static let topicsPerEntity = 32
    /// The most filters with wildcards, since each is tried against many messages.
    static let wildcardFilters = 2000
    static let attributeBytes = 16 * 1024
    /// The most memory for the attributes of all entities, which take up to 25 times the bytes of their JSON.
    static let allAttributeBytes = 64 * 1024 * 1024
    /// The most text in all different templates. A parsed one takes up to 50 times that.
    static let templateBytes = 2 * 1024 * 1024
    /// The most template steps for one message, which take about 40 ms.
    static let stepsPerMessage = 200_000
    static let stepsPerSecond = 1_000_000
    /// The most Shellies, with those devices that are being asked whether they are one.
    static let shellies = 1000
    static let shellyBytes = 8 * 1024 * 1024
    /// The most messages that were refused whole for which the hub keeps the reason.
    static let refusals = 1000
}
