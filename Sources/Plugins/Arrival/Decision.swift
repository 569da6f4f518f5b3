import HubCore

/// What an arrival rule decided, short of opening the door.
enum Decision: Equatable {
    case ready, exitSimulated, askedPhone
    case carWasParked, notReady, notCloseEnough, tooSoon, retained, tagWasUnknown, phoneDidNotConfirm,
        doorWasOpenMeanwhile, phoneIsFarAway, tagNeverLeft
    case reportedLate(by: Duration)
    /// They may not have come by the means that the rule wants, so they are asked.
    case inDoubt(evidence: String)
    case cameInOnFoot, openedAnotherWay, carWasAlreadyHome, enterWasMissed, mayHaveDrivenIn

    /// The word that the journal's event carries as its `decision`.
    var word: String {
        switch self {
        case .ready, .exitSimulated: "ready"
        case .askedPhone: "asked"
        case .inDoubt: "in_doubt"
        case .carWasParked, .notReady, .notCloseEnough, .tooSoon, .retained, .tagWasUnknown, .phoneDidNotConfirm,
            .doorWasOpenMeanwhile, .phoneIsFarAway, .tagNeverLeft, .reportedLate:
            "refused"
        case .cameInOnFoot, .openedAnotherWay, .carWasAlreadyHome, .enterWasMissed, .mayHaveDrivenIn: "ended"
        }
    }

    func sentence(person: String, beacon: String, door: String) -> String {
        let door = "door \(door)"
        let refusal = "Not opening \(door) for \(person):"
        let ending = "No longer ready to open \(door) for \(person):"
        return switch self {
        case .ready: "\(person) is on a trip, so their next arrival opens \(door)."
        case .exitSimulated: "An exit was simulated, so \(person)'s next arrival opens \(door)."
        case .askedPhone: "The tag \(beacon) is here before \(person)'s phone, so the phone is asked where it is."
        case .notReady: "\(refusal) \(beacon) is heard, but they have not been on a trip."
        case .notCloseEnough: "\(refusal) the tag \(beacon) was heard, but did not come close enough."
        case .carWasParked: "\(refusal) the tag \(beacon) is newly heard, but the car is in the garage already."
        case .phoneIsFarAway:
            "\(refusal) their phone is too far from home to hear \(beacon), so it hears another with that identity."
        case .tagNeverLeft:
            "\(refusal) the tag \(beacon) was here while they were away, and has not been gone long enough for a trip."
        case .tooSoon: "\(refusal) they have only just left."
        case .retained: "\(refusal) \(beacon) was heard in a stored message, which may be old."
        case .tagWasUnknown: "\(refusal) nothing was listening for \(beacon), so it may have been here for a while."
        case .phoneDidNotConfirm: "\(refusal) the tag \(beacon) was heard, but their phone did not report being home."
        case .doorWasOpenMeanwhile: "\(refusal) it has already been open since the tag \(beacon) came."
        case .reportedLate(let delay): "\(refusal) their phone reported the arrival \(delay.spoken) late."
        case .inDoubt(let evidence): "\(refusal) \(evidence)."
        case .cameInOnFoot: "\(ending) they have been home for a while, so they came in on foot."
        case .carWasAlreadyHome: "\(ending) they are home, and the tag \(beacon) has been here for a while."
        case .enterWasMissed: "\(ending) they are home, and their phone has already been past \(beacon)."
        case .mayHaveDrivenIn: "\(ending) they are home, and the door was open long enough for them to drive in."
        case .openedAnotherWay: "\(ending) they are home, and the door was opened another way."
        }
    }
}
