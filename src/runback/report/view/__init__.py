"""The viewer. Python makes each page as a list of blocks, and `page.js` only lays them out."""
