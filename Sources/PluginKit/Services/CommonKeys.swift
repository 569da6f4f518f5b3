import HubCore

// The keys that many plugins read in the same way.

extension Entity {
    /// Takes the title from the key `name`, and from `hidden` whether the entity stays off the page.
    public func readNameAndHidden(from config: Config) {
        title = config.optional("name", .line)
        isHidden = config.value("hidden", .flag, default: false)
    }
}

extension Help {
    /// The help for the keys of ``Entity/readNameAndHidden(from:)``.
    public static let nameAndHidden = ["name": "Its name on dashboards.", "hidden": "Keeps it off the page."]
    /// The help for a key that a plugin only passes over.
    public static let notUsed = "Taken from Home Assistant's files, and not used."
}
