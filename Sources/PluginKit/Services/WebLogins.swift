/// A name and password with which a person's phone may use the routes for a `person`.
public struct PersonalLogin {
    public let person: String
    public let password: String

    public init(person: String, password: String) {
        self.person = person
        self.password = password
    }
}

/// The master PIN of a door. It logs in to the page if no door has another.
public struct MasterPin {
    /// Returns the master PIN that logs in to the page, if any. The page commands every door, so one door's PIN must
    /// not be a way to another. The page also makes lasting tokens, so its PIN must be as long as a password.
    public static func login(among pins: [String]) -> String? {
        Set(pins).count == 1 ? pins.first.flatMap { $0.count >= 8 ? $0 : nil } : nil
    }

    public let digits: String

    public init(_ digits: String) { self.digits = digits }
}
