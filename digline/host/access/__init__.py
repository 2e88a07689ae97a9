"""What the server hands to each role. A view holds one of these types, and nothing else of the store.

Reading is a `NamedView` or a `ProjectedView`. What only an owner may do is in `OwnerActs` and `tenant_acts`.
"""
