/// What led to the work in hand.
package struct Cause {
    /// It follows from a retained message, a start or a reconnection, so nothing has just happened.
    package var isOldNews = false
    /// It follows from the hub's start or stop, from losing or regaining sight of something, or from a clock that
    /// has not been set. It opens no door.
    package var isDoubtful = false
    /// The automations and scripts that set each other off on the way here.
    package var chain: [String] = []
    /// Messages in a row since the event, or since the last link of `chain`, which has a limit of its own.
    var depth = 0

    package init(isOldNews: Bool = false, isDoubtful: Bool = false, chain: [String] = []) {
        self.isOldNews = isOldNews
        self.isDoubtful = isDoubtful
        self.chain = chain
    }
}

/// Why a hub starts or stops.
package enum Occasion { case ordinary, reload, restore }
