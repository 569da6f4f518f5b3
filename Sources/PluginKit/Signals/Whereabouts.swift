import FoundationEssentials

/// What a phone said, at the phone's own time. The subject is the person.
package struct PhoneReport: Signal, Equatable {
    package static let topic = "phone"

    package enum Content: Equatable {
        case position(latitude: Double, longitude: Double, accuracy: Double, isDriving: Bool)
        /// `accuracy` is that of the fix that came with it.
        case circle(name: String, entered: Bool, accuracy: Double?)
        case beacon(name: String, entered: Bool)
        case range(beacon: String, metres: Double)
    }

    package let content: Content
    package let time: Date
    package let isRetained: Bool
    /// The app sent it by the clock, with the last fix that it has.
    package var isPing = false

    package init(_ content: Content, time: Date, isRetained: Bool) {
        self.content = content
        self.time = time
        self.isRetained = isRetained
    }
}

/// A person's tracker no longer knows where they are. The subject is the person.
package struct PlaceLost: Signal {
    package static let topic = "lost"

    package init() {}
}

/// Asks a phone where it is. The subject is the person.
package struct LocationRequest: Signal {
    package static let topic = "locate"

    package init() {}
}

/// A person is on one side of a fence. The subject is `FENCE/PERSON`.
package struct FenceReport: Signal, Equatable {
    package static let topic = "fence"
    /// The fence that is the house.
    package static let home = "home"

    package let isInside: Bool
    /// Metres from the centre, if the report had a position.
    package let distance: Double?
    package let isDriving: Bool
    package let time: Date
    package let isRetained: Bool

    package init(isInside: Bool, distance: Double?, isDriving: Bool, time: Date, isRetained: Bool) {
        self.isInside = isInside
        self.distance = distance
        self.isDriving = isDriving
        self.time = time
        self.isRetained = isRetained
    }
}

/// A beacon came or went. The subject is `BEACON/PERSON` for one that phones hear, and `BEACON` for a tag.
package struct BeaconReport: Signal, Equatable {
    package static let topic = "beacon"

    package enum Presence: String {
        case heard = "on"
        case absent = "off"
        case unknown
    }

    package enum Source {
        case phone, tag
        /// What the hub knew before it restarted, which is no news.
        case memory
    }

    package let presence: Presence
    package let source: Source
    package let time: Date
    package let isRetained: Bool

    package init(_ presence: Presence, from source: Source, time: Date, isRetained: Bool = false) {
        self.presence = presence
        self.source = source
        self.time = time
        self.isRetained = isRetained
    }
}

/// How far a tag is, with each reading while it is newly heard. The subject is the tag.
package struct RangeReport: Signal {
    package static let topic = "range"
    /// Time enough for a car to come up the drive. Reports go on for twice that, to cover the wait for a phone.
    package static let approach = Duration.seconds(120)

    package let metres: Double

    package init(metres: Double) { self.metres = metres }
}
