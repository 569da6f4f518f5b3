/// What announcements can cost the hub. docs/discovery.md lists these.
enum DiscoveryLimit {
    static let entities = 20_000
    /// Entities, triggers, and those that are disabled or left out.
    static let components = 30_000
    static let storedBytes = 32 * 1024 * 1024
    /// What the components of one device take from it, counted for each of them.
    static let sharedBytes = 512 * 1024
    static let topicsPerEntity = 32
    /// Each is tried against many messages.
    static let wildcardFilters = 2000
    static let attributeBytes = 16 * 1024
    /// About 40 ms.
    static let stepsPerMessage = 200_000
    static let stepsPerSecond = 1_000_000
    /// Messages that were refused whole, and whose reasons are kept.
    static let refusals = 1000
}
