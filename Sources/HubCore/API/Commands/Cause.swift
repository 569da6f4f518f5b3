/// What led to the work in hand. The hub lets nobody in on a cause that is old or doubtful.
public struct Cause: Sendable {
    /// The work follows from a retained message, a start or a reconnection, so nothing has just happened.
    public var isOldNews = false
    /// The work follows from the hub's start or stop, from losing or regaining sight of something, or from a clock that
    /// has not been set.
    public var isDoubtful = false
    /// The automations and scripts that set each other off on the way here.
    public var chain: [String] = []
    /// The change or the run that the work follows from.
    public var provenance = Provenance.unknown
    /// The number of messages in a row since the event, or since the last link of `chain`, which has its own limit.
    var depth = 0

    public init(isOldNews: Bool = false, isDoubtful: Bool = false, chain: [String] = []) {
        self.isOldNews = isOldNews
        self.isDoubtful = isDoubtful
        self.chain = chain
    }
}
