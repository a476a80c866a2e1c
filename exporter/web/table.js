// Fills tables. Rows and cells are reused, so that an update does not break a click or a selection.
"use strict";

/**
 * On a narrow screen, a cell shows its column's heading as a label. HtmlCell() in exporter/report/html.cc makes the same cells.
 * @param {HTMLTableElement} table
 * @param {HTMLTableRowElement} row
 * @param {string[]} texts
 */
function fillRow(table, row, texts) {
  const longestUnbroken = 20;
  texts.forEach((text, column) => {
    const cell = row.cells[column] ?? row.insertCell();
    const heading = table.rows[0].cells[column];
    cell.dataset.label = heading.textContent;
    cell.className = heading.className || (text.length > longestUnbroken ? "long" : "");
    setText(cell, text);
  });
}

/**
 * @param {HTMLTableElement} table
 * @param {string[][]} rows
 */
function fillTable(table, rows) {
  const [body] = table.tBodies;
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((texts, number) => fillRow(table, body.rows[number] ?? body.insertRow(), texts));
}
